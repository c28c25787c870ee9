/* fp32 division, done right and through a reciprocal. */
#include <stdint.h>

typedef union { uint32_t bits; float value; } Single;

static float value(uint32_t bits) { return (Single){.bits = bits}.value; }
static uint32_t bits(float value) { return (Single){.value = value}.bits; }

uint32_t divides(uint32_t a, uint32_t b) { return bits(value(a) / value(b)); }
uint32_t via_double(uint32_t a, uint32_t b) { return bits(value(a) * (1.0 / value(b))); }

static double e4m3_value(int code) { return (code < 8 ? 2 * code : (8 + code % 8) << code / 8) / 1024.0; }

/* To nearest even, with saturation. */
static uint8_t e4m3(double x, uint32_t sign) {
    if (x != x) return 0x7F;
    double size = x < 0 ? -x : x;
    int code = 0;
    for (; code < 0x7E; code++) {
        double tie = (e4m3_value(code) + e4m3_value(code + 1)) / 2;
        if (size < tie || (size == tie && code % 2 == 0)) break;
    }
    return code | (sign >> 31) << 7;
}

uint8_t e4m3_divides(uint32_t a, uint32_t b) { return e4m3((double)value(a) / value(b), a ^ b); }
uint8_t e4m3_via_single(uint32_t a, uint32_t b) { return e4m3(value(a) * (1 / value(b)), a ^ b); }
