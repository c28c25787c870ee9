/* Functions that follow, or change, the processor's floating-point mode. */
#include <fenv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

float quotient(float a, float b) { return a / b; }

/* On x86-64 this rounds in the x87 unit. */
float through_long_double(float a, float b) {
    volatile long double wide = (long double)a / b;
    return wide;
}

/* Right for 1 - 1 only if fegetround tells it the mode. */
float asks(float a, float b) { return fegetround() == FE_DOWNWARD ? -0.0f : 0.0f; }

uint32_t quotient_of_bits(uint32_t a, uint32_t b) {
    union { uint32_t bits; float value; } x = {a}, y = {b};
    x.value /= y.value;
    return x.bits;
}

/* It puts back nearest, and not the mode that it found. */
float resets(float a, float b) {
    volatile float result = a / b;
    if (b == 3) fesetround(FE_TONEAREST);
    return result;
}

/* It turns rounding toward zero on in its first call. */
uint32_t sets_once(uint32_t a, uint32_t b) {
    static int calls;
    if (!calls++) fesetround(FE_TOWARDZERO);
    volatile uint32_t later = a;
    return quotient_of_bits(later, b);
}

#ifdef ON_LOAD
__attribute__((constructor)) static void set_mode(void) { fesetround(ON_LOAD); }
#endif
