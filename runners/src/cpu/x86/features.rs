//! This processor's name and instruction set extensions.

use std::sync::LazyLock;

use raw_cpuid::CpuId;

use crate::cpu::kernel::Feature;

macro_rules! has {
    ($($name:tt)*) => { $(std::arch::is_x86_feature_detected!($name))&&* };
}

pub(super) const AVX2: Feature =
    Feature { name: "AVX2, FMA and F16C", detect: || has!("avx2" "fma" "f16c") };
pub(super) const AVX512: Feature =
    Feature { name: "AVX-512", detect: || has!("avx512f" "avx512dq" "avx512bw" "avx512vl") };
pub(super) const FP16: Feature =
    Feature { name: "AVX512-FP16", detect: || AVX512.is_present() && has!("avx512fp16") };
pub(super) const BF16: Feature =
    Feature { name: "AVX512-BF16", detect: || AVX512.is_present() && has!("avx512bf16") };

/// The processor's brand string, family and model.
pub(in crate::cpu) fn processor() -> String {
    let cpuid = CpuId::new();
    let brand = cpuid.get_processor_brand_string();
    let name = brand.as_ref().map_or("x86-64", |brand| brand.as_str().trim());
    cpuid.get_feature_info().map_or(name.to_owned(), |info| {
        format!("{name}, family {} model {}", info.family_id(), info.model_id())
    })
}

/// Whether the processor is Intel's. The answer is cached, since CPUID is slow in a virtual
/// machine.
pub(super) fn is_intel() -> bool {
    static INTEL: LazyLock<bool> = LazyLock::new(|| {
        CpuId::new().get_vendor_info().is_some_and(|vendor| vendor.as_str() == "GenuineIntel")
    });
    *INTEL
}
