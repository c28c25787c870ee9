/* Functions for `lib: --signature native` on AArch64. */
#include <arm_neon.h>
#include <stdint.h>

_Float16 half_fma(_Float16 a, _Float16 b, _Float16 c) { return __builtin_fmaf16(a, b, c); }
_Float16 half_from_double(double a) { return a; }
int16_t half_to_i16(_Float16 a) { return vcvt_s16_f16(vdup_n_f16(a))[0]; }
bfloat16_t bf16_from_float(float a) { return vcvth_bf16_f32(a); }
