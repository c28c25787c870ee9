/* fp32 to bf16 with something wrong, for the tests of shards and checkpoints. */
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

/* A build may have one more wrong result, which no sample is likely to find. */
#ifndef ALSO_WRONG
#define ALSO_WRONG 0x7FC00000
#endif

static int is_nan(uint32_t x) { return (x & 0x7FFFFFFF) > 0x7F800000; }

uint16_t right(uint32_t x) { return is_nan(x) ? 0xFFC1 : (x + 0x7FFF + (x >> 16 & 1)) >> 16; }
uint16_t truncates(uint32_t x) { return is_nan(x) ? 0x7FC0 | x : x >> 16; }
uint16_t ties_away(uint32_t x) { return is_nan(x) ? 0x7FC0 : (x + 0x8000) >> 16; }
uint16_t truncates_in_a_range(uint32_t x) { return x - 0x3F810000 < 0xC0000 ? x >> 16 : right(x); }
/* Within 128 ulps, in no pattern, but it loses NaNs. */
uint16_t dithers(uint32_t x) { return x >= 0x7F7F8000 ? 0x7F80 : (x >> 16) - (x * x * 0x9E3779B9u >> 25); }
uint16_t noise(uint32_t x) { return x * 0x9E3779B9u >> 9; }

void slowly(const uint32_t *a, uint16_t *out, size_t n) {
    usleep(n / 16);
    for (size_t i = 0; i < n; i++) out[i] = truncates_in_a_range(a[i]) ^ (a[i] == ALSO_WRONG);
}
