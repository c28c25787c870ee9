//! The text of a probe's kernels: its own few lines of PTX inside one of the harnesses in `ptx/`.

use allbits_float::digest::{BLOCK_CASES, INDEX_FACTOR, MIX_FACTOR};
use allbits_float::{Format, Job, Op};

/// The compute capabilities that kernels are written for. A card runs the highest that it has.
pub const ARCHITECTURES: [u32; 4] = [75, 80, 89, 90];
/// The version of PTX that every module has, which the driver of CUDA 12.1 knows.
pub const VERSION: &str = ".version 8.1";
/// The registers that hold a case.
pub const OPERANDS: [&str; 3] = ["%a", "%b", "%c"];
/// Cases for each thread of [`Entry::Digests`].
pub const RUN: u64 = 1024;

/// What a kernel does with a probe's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// Stores them.
    Results,
    /// Sums their hashes for each block.
    Digests,
    /// Compares them with those of another unit, and lists the differences.
    Sweep,
}

/// A function of the math library, for NVRTC.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Library {
    /// CUDA C that defines it.
    pub source: String,
    /// The options that it is built with.
    pub options: &'static [&'static str],
}

/// How a probe gets its results. `ptx/prologue.ptx` names the registers.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// PTX for one case.
    pub code: String,
    /// A lane or a shift, given at run time so that the compiler cannot drop half of the work.
    pub setting: u32,
    /// What the code calls.
    pub library: Option<Library>,
    /// PTX for [`Entry::Sweep`], if the probe has a reference on the chip.
    pub sweep: Option<String>,
    /// Operands for which the result's last bit is flipped, to show that a check can fail.
    pub fault: Option<Vec<u64>>,
}

impl Kernel {
    /// The kernel called `name`, without a module's header.
    pub fn text(&self, job: Job, entry: Entry, name: &str) -> String {
        let (harness, code) = match entry {
            Entry::Results if job.op() == Op::Dot => (include_str!("ptx/mma.ptx"), &self.code),
            Entry::Results => (include_str!("ptx/results.ptx"), &self.code),
            Entry::Digests => (include_str!("ptx/digests.ptx"), &self.code),
            Entry::Sweep => (include_str!("ptx/sweep.ptx"), self.sweep.as_ref().expect("a sweep")),
        };
        let (magnitude_mask, highest_number) = job.to().layout().map_or((0, 0), |layout| {
            (layout.magnitude_mask(), layout.infinity().unwrap_or(layout.max_finite()))
        });
        let numbers = [
            ("$OPERAND_BITS", register_bits(job.format()).into()),
            ("$RESULT_BITS", register_bits(job.to()).into()),
            ("$ARITY", job.arity() as u64),
            ("$RUN", RUN),
            ("$BLOCK_CASES", BLOCK_CASES),
            ("$INDEX_FACTOR", INDEX_FACTOR),
            ("$MIX_FACTOR", MIX_FACTOR),
            ("$MAGNITUDE_MASK", magnitude_mask),
            ("$HIGHEST_NUMBER", highest_number),
        ];
        let text = [include_str!("ptx/prologue.ptx"), harness]
            .concat()
            .replace("$OPERANDS", include_str!("ptx/operands.ptx"))
            .replace("$CODE", &(code.clone() + &self.planting(job, entry)))
            .replace("$ENTRY", name);
        numbers.iter().fold(text, |text, (key, number)| text.replace(key, &number.to_string()))
    }

    fn planting(&self, job: Job, entry: Entry) -> String {
        let (tests, result, bit) = match (self.fault.as_deref(), entry) {
            (None, _) => return String::new(),
            (Some(&[a, b, c]), Entry::Sweep) => {
                let pairs = [a * 0x10001, (b & !1) * 0x10001 + 0x10000, c * 0x10001];
                (
                    ["%a2", "%b2", "%c2"].into_iter().zip(pairs).collect(),
                    "%got",
                    1 << (16 * (b % 2)),
                )
            }
            // A thread of `mma` has few of the operands, so the addend has to tell the case.
            (Some(&[.., c]), _) if job.op() == Op::Dot => (vec![("%c", c)], "%r", 1),
            (Some(case), _) => (OPERANDS.into_iter().zip(case.iter().copied()).collect(), "%r", 1),
        };
        let test = |(register, bits)| {
            format!("setp.eq.and.b$OPERAND_BITS %p3, {register}, {bits}, %p3;\n")
        };
        let tests: String = tests.into_iter().map(test).collect();
        format!("mov.pred %p3, 1;\n{tests}@%p3 xor.b$RESULT_BITS {result}, {result}, {bit};\n")
    }
}

/// The start of a module that NVRTC has no part in.
pub fn header(architecture: u32) -> String {
    format!("{VERSION}\n.target sm_{architecture}\n.address_size 64\n")
}

/// The width in which a kernel holds a format's patterns.
fn register_bits(format: Format) -> u32 {
    format.bits().next_multiple_of(32)
}
