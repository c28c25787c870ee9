//! The loops that run an instruction under a given MXCSR.

/// `kernel!(FEATURE, LANES x OPERAND_BYTES => RESULT_BYTES, "assembly"...)`.
///
/// The assembly finds its operands in vector registers 0, 1 and 2, a pattern in each lane, and
/// leaves its results likewise in register 0. It may use `rax` and any other vector register.
macro_rules! kernel {
    ($feature:ident, $lanes:tt x $from:tt => $to:tt, $($body:expr),+) => {
        Kernel {
            feature: super::features::$feature,
            lanes: $lanes,
            operand_bytes: $from,
            result_bytes: $to,
            packed: assembly_loop!(
                $lanes x $from, [], transfer!($lanes x $from), [$($body),+],
                concat!(transfer!(store $lanes x $to), " [{out} + r10 * ", $to, "], ", register!($lanes x $to), "0")
            ),
            // Reading a flag that has just been raised takes Intel's cores 33 ns, or 15 behind a
            // fence. AMD's take 3 without one and 7 with it.
            per_case: || match super::features::is_intel() {
                true => per_case!($lanes x $from, $($body),+, "lfence"),
                false => per_case!($lanes x $from, $($body),+),
            },
        }
    };
}

/// Makes the loop for `Kernel::per_case`, which clears the flags before each case and stores MXCSR
/// after it.
macro_rules! per_case {
    ($lanes:tt x $from:tt, $($body:expr),+) => {
        assembly_loop!(
            1 x $from, ["vldmxcsr [{states}]"], transfer!(broadcast $lanes x $from), [$($body),+],
            "vstmxcsr [{out} + r10 * 4]"
        )
    };
}

/// The kind of register that holds `LANES x BYTES`.
#[rustfmt::skip]
macro_rules! register {
    (16 x 4) => { "zmm" };
    (8 x 8) => { "zmm" };
    (8 x 4) => { "ymm" };
    (4 x 8) => { "ymm" };
    ($lanes:tt x $bytes:tt) => { "xmm" };
}

/// The instruction that loads, stores or broadcasts `LANES x BYTES`. For a load or a broadcast, the
/// kind of register follows.
#[rustfmt::skip]
macro_rules! transfer {
    (store 1 x 4) => { "vmovd dword ptr" };
    (store 1 x 8) => { "vmovq qword ptr" };
    (store $lanes:tt x $bytes:tt) => { "vmovups" };
    (broadcast 1 x $bytes:tt) => { transfer!(1 x $bytes) };
    (broadcast $lanes:tt x 4) => { concat!("vbroadcastss ", register!($lanes x 4)) };
    (broadcast $lanes:tt x 8) => { concat!("vbroadcastsd ", register!($lanes x 8)) };
    (1 x 4) => { "vmovss xmm" };
    (1 x 8) => { "vmovsd xmm" };
    ($lanes:tt x $bytes:tt) => { concat!("vmovups ", register!($lanes x $bytes)) };
}

/// Makes an `AssemblyLoop`, which sets the control register, runs the given lines for every `$step`
/// cases, and restores the register.
macro_rules! assembly_loop {
    ($step:tt x $bytes:tt, [$($first:expr)?], $load:expr, [$($body:expr),+], $last:expr) => {{
        #[allow(unsafe_code, reason = "as for `Kernel::run`")]
        unsafe fn run(mxcsr: u32, [a, b, c]: [*const u8; 3], out: *mut u8, count: usize) -> u32 {
            // The state to run in, the one to go back to, and the one that the loop ends in.
            let mut states = [mxcsr, 0, 0];
            // SAFETY: the caller vouches for the feature and for `count` lanes behind each
            // pointer. MXCSR is put back, and the C ABI's clobbers cover the vector registers.
            unsafe {
                std::arch::asm!(
                    "vstmxcsr [{states} + 4]",
                    "vldmxcsr [{states}]",
                    "2:",
                    $($first,)?
                    concat!($load, "0, [{a} + r10 * ", $bytes, "]"),
                    concat!($load, "1, [{b} + r10 * ", $bytes, "]"),
                    concat!($load, "2, [{c} + r10 * ", $bytes, "]"),
                    $($body,)+
                    $last,
                    concat!("add r10, ", $step),
                    "cmp r10, {count}",
                    "jb 2b",
                    "vstmxcsr [{states} + 8]",
                    "vldmxcsr [{states} + 4]",
                    "vzeroupper",
                    states = in(reg) states.as_mut_ptr(),
                    a = in(reg) a,
                    b = in(reg) b,
                    c = in(reg) c,
                    out = in(reg) out,
                    count = in(reg) count,
                    inout("r10") 0_usize => _,
                    out("rax") _,
                    clobber_abi("sysv64"),
                    options(nostack),
                );
            }
            states[2]
        }
        run
    }};
}
