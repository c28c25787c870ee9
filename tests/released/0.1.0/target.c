/* The target of the baselines and the corpus. It uses integers alone, so it is the same anywhere. */
#include <stdint.h>

static int is_nan(uint32_t x) { return (x & 0x7FFFFFFF) > 0x7F800000; }

/* fp32 to bf16. */
uint16_t right(uint32_t x) { return is_nan(x) ? 0x7FC0 : (x + 0x7FFF + (x >> 16 & 1)) >> 16; }
uint16_t ties_away(uint32_t x) { return is_nan(x) ? 0x7FC0 : (x + 0x8000) >> 16; }

/* fp32 copysign, which takes -0 for positive. */
uint32_t copies_sign(uint32_t a, uint32_t b) { return (a & 0x7FFFFFFF) | (uint32_t)(b > 0x80000000) << 31; }
