//! The loops that run an instruction under a given FPCR.

/// `kernel!(FEATURE, LANES x OPERAND_BYTES => RESULT_BYTES, "assembly"...)`.
///
/// The assembly finds its operands in `v0`, `v1` and `v2`, a pattern in each lane, and leaves its
/// results likewise in `v0`. It may use `x9`.
macro_rules! kernel {
    (NEON, $($rest:tt)*) => { kernel!(NEON "neon", $($rest)*) };
    (FP16, $($rest:tt)*) => { kernel!(FP16 "fp16", $($rest)*) };
    (BF16, $($rest:tt)*) => { kernel!(BF16 "neon,bf16", $($rest)*) };
    ($feature:ident $enable:literal, $lanes:tt x $from:tt => $to:tt, $($body:expr),+) => {
        Kernel {
            feature: super::features::$feature,
            lanes: $lanes,
            operand_bytes: $from,
            result_bytes: $to,
            packed: assembly_loop!(
                $enable, $lanes,
                concat!("ldr ", register!($lanes x $from), "0, [{a}], ", $lanes, " * ", $from),
                concat!("ldr ", register!($lanes x $from), "1, [{b}], ", $lanes, " * ", $from),
                concat!("ldr ", register!($lanes x $from), "2, [{c}], ", $lanes, " * ", $from),
                $($body,)+
                concat!("str ", register!($lanes x $to), "0, [{out}], ", $lanes, " * ", $to)
            ),
            per_case: || assembly_loop!(
                $enable, 1,
                "msr fpsr, xzr",
                concat!("ld1r {{v0.", every_lane!($from), "}}, [{a}], ", $from),
                concat!("ld1r {{v1.", every_lane!($from), "}}, [{b}], ", $from),
                concat!("ld1r {{v2.", every_lane!($from), "}}, [{c}], ", $from),
                $($body,)+
                "mrs x9, fpsr",
                "str w9, [{out}], 4"
            ),
        }
    };
}

/// The kind of register that holds `LANES x BYTES`.
#[rustfmt::skip]
macro_rules! register {
    (4 x 4) => { "q" };
    (2 x 8) => { "q" };
    (2 x 4) => { "d" };
    (1 x 8) => { "d" };
    (1 x 4) => { "s" };
}

/// The arrangement specifier of a whole register whose lanes have the given number of bytes.
#[rustfmt::skip]
macro_rules! every_lane {
    (4) => { "4s" };
    (8) => { "2d" };
}

/// Makes an `AssemblyLoop`, which sets the control register, runs the given lines for every `$step`
/// cases, and restores the register.
macro_rules! assembly_loop {
    ($enable:literal, $step:tt, $($line:expr),+) => {{
        #[allow(unsafe_code, reason = "as for `Kernel::run`")]
        #[target_feature(enable = $enable)]
        unsafe fn run(fpcr: u32, [a, b, c]: [*const u8; 3], out: *mut u8, count: usize) -> u32 {
            let status: u64;
            // SAFETY: the caller vouches for the feature and for `count` lanes behind each
            // pointer. FPCR is put back, and every register that changes is named.
            unsafe {
                std::arch::asm!(
                    "mrs {saved}, fpcr",
                    "msr fpcr, {state}",
                    "msr fpsr, xzr",
                    "2:",
                    $($line,)+
                    concat!("subs {count}, {count}, ", $step),
                    "b.hi 2b",
                    "mrs {state}, fpsr",
                    "msr fpcr, {saved}",
                    saved = out(reg) _,
                    state = inout(reg) u64::from(fpcr) => status,
                    a = inout(reg) a => _,
                    b = inout(reg) b => _,
                    c = inout(reg) c => _,
                    out = inout(reg) out => _,
                    count = inout(reg) count => _,
                    out("x9") _,
                    out("v0") _,
                    out("v1") _,
                    out("v2") _,
                    options(nostack),
                );
            }
            status as u32
        }
        run
    }};
}
