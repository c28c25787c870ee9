// NVIDIA's conversions from float, as the CUDA headers do them on a host.
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#define CAST(name, call)                                                                         \
    extern "C" void name(const float *x, unsigned char *codes, long count, int finite, int up) { \
        const __nv_saturation_t saturation = finite ? __NV_SATFINITE : __NV_NOSAT;               \
        for (long i = 0; i < count; i++) codes[i] = call;                                        \
    }

CAST(e4m3fn, __nv_cvt_float_to_fp8(x[i], saturation, __NV_E4M3))
CAST(e5m2, __nv_cvt_float_to_fp8(x[i], saturation, __NV_E5M2))
CAST(e2m3fn, __nv_cvt_float_to_fp6(x[i], __NV_E2M3, cudaRoundNearest))
CAST(e3m2fn, __nv_cvt_float_to_fp6(x[i], __NV_E3M2, cudaRoundNearest))
CAST(e2m1fn, __nv_cvt_float_to_fp4(x[i], __NV_E2M1, cudaRoundNearest))
CAST(e8m0, __nv_cvt_float_to_e8m0(x[i], saturation, up ? cudaRoundPosInf : cudaRoundZero))
