//! What this processor is and has.

/// Instructions that come together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Feature {
    Avx2,
    Avx512,
    Fp16,
    Bf16,
}

impl Feature {
    #[cfg(target_arch = "x86_64")]
    pub fn is_present(self) -> bool {
        macro_rules! has {
            ($($name:tt)*) => { $(std::arch::is_x86_feature_detected!($name))&&* };
        }
        match self {
            Self::Avx2 => has!("avx2" "fma" "f16c"),
            Self::Avx512 => has!("avx512f" "avx512dq" "avx512bw" "avx512vl"),
            Self::Fp16 => Self::Avx512.is_present() && has!("avx512fp16"),
            Self::Bf16 => Self::Avx512.is_present() && has!("avx512bf16"),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn is_present(self) -> bool {
        false
    }

    /// Why its probes are skipped, if they are.
    pub fn absence(self) -> Option<String> {
        let name = match self {
            _ if !cfg!(target_arch = "x86_64") => "x86-64",
            Self::Avx2 => "AVX2, FMA and F16C",
            Self::Avx512 => "AVX-512",
            Self::Fp16 => "AVX512-FP16",
            Self::Bf16 => "AVX512-BF16",
        };
        (!self.is_present()).then(|| format!("needs {name}"))
    }
}

/// The processor's own name for itself.
#[cfg(target_arch = "x86_64")]
pub(super) fn processor() -> String {
    let cpuid = raw_cpuid::CpuId::new();
    let brand = cpuid.get_processor_brand_string();
    let name = brand.as_ref().map_or("x86-64", |brand| brand.as_str().trim());
    cpuid.get_feature_info().map_or(name.to_owned(), |info| {
        format!("{name}, family {} model {}", info.family_id(), info.model_id())
    })
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn processor() -> String {
    std::env::consts::ARCH.to_owned()
}

/// Asked once, since CPUID is slow in a virtual machine.
#[cfg(target_arch = "x86_64")]
pub(super) fn is_intel() -> bool {
    static INTEL: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        raw_cpuid::CpuId::new()
            .get_vendor_info()
            .is_some_and(|vendor| vendor.as_str() == "GenuineIntel")
    });
    *INTEL
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn is_intel() -> bool {
    false
}
