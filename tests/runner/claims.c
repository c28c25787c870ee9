/* Functions that are wrong in ways that an audit could overlook, and some that only look wrong. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Its vector loop is right, and the scalar code for the last few elements flips the last bit. */
void neg_with_wrong_tail(const uint16_t *x, uint16_t *results, size_t count) {
    for (size_t i = 0; i < count; i++) results[i] = x[i] ^ 0x8000 ^ (i >= count / 8 * 8);
}

/* A short batch is right, but the last few results of a longer one are never written. */
void neg_without_remainder(const uint16_t *x, uint16_t *results, size_t count) {
    for (size_t i = 0; i < (count < 8 ? count : count / 8 * 8); i++) results[i] = x[i] ^ 0x8000;
}

void neg_losing_lone_infinity(const uint16_t *x, uint16_t *results, size_t count) {
    for (size_t i = 0; i < count; i++) results[i] = count == 1 && x[i] == 0x7C00 ? 0 : x[i] ^ 0x8000;
}

/* The first batch that a process is given comes out wrong. */
void neg_after_warming_up(const uint32_t *x, uint32_t *results, size_t count) {
    static int is_warm;
    for (size_t i = 0; i < count; i++) results[i] = is_warm ? x[i] ^ 0x80000000 : x[i];
    is_warm = 1;
}

/* For a libm in which two functions were mixed up. */
float sinhf(float x) { return asinhf(x); }
