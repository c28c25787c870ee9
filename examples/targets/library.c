/* fp32 to bf16 in the forms that `lib:` calls.
 *
 *   cc -O2 -shared -fPIC library.c -o library.so
 *   runner --target lib:library.so:to_bf16 --format fp32 --op convert --to bf16
 *   runner --target lib:library.so:to_bf16_batch --batch --format fp32 --op convert --to bf16
 *   runner --target lib:library.so:from_bf16 --flags --format bf16 --op convert --to fp32
 */
#include <stddef.h>
#include <stdint.h>

static uint16_t narrow(uint32_t bits) {
    int is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
    return is_nan ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

uint16_t to_bf16(uint32_t bits) {
    return narrow(bits);
}

void to_bf16_batch(const uint32_t *operands, uint16_t *results, size_t count) {
    for (size_t i = 0; i < count; i++)
        results[i] = narrow(operands[i]);
}

uint32_t from_bf16(uint16_t bits, uint8_t *flags) {
    int is_signalling = (bits & 0x7FC0) == 0x7F80 && (bits & 0x3F) != 0;
    *flags = is_signalling ? 0x10 : 0;
    /* IEEE 754 makes a signalling NaN quiet, which a shift alone does not. */
    return (uint32_t)(is_signalling ? bits | 0x40 : bits) << 16;
}
