//! The table of probes, with the rules and bounds that NVIDIA documents for them.
//!
//! Names are PTX instructions and CUDA functions. PTX puts the result's type first.

mod convert;
mod deviations;
mod half;
mod library;
mod ptx;
mod single;
mod tensor;

use allbits_float::{Format, Job, Op, Profile, Round, Rules};

use super::kernel::Kernel;
use crate::{Bound, Configuration, Probe, Promise};

/// The compute capability on which the deviations were seen, and whose tensor cores are modelled.
pub const HOPPER: u32 = 90;
/// The version of the toolkit whose math library was recorded on that card.
pub(super) const RECORDED_TOOLKIT: [u32; 2] = [13, 0];

/// The modes that PTX has for most instructions.
const MODES: [Round; 4] = [Round::Rne, Round::Rtz, Round::Rdn, Round::Rup];
const SIXTEEN_BIT: [Format; 2] = [Format::FP16, Format::BF16];
const APPROXIMATE: &str = "approximate instructions";
const PLAIN: Rules = Rules::of(Profile::Nvidia);

/// A probe, and how a GPU runs it.
#[derive(Clone, Debug)]
pub struct Row {
    /// What it is held to.
    pub probe: Probe,
    /// Its code.
    pub kernel: Kernel,
    /// The lowest compute capability that has it, as in 80 for 8.0.
    pub needs: u32,
}

/// Every probe, with what is known about cards of this compute capability under toolkit 13.0.
/// [`super::Card::rows`] follows a card's own toolkit.
pub fn table(capability: u32) -> Vec<Row> {
    rows(capability, RECORDED_TOOLKIT)
}

pub(super) fn rows(capability: u32, toolkit: [u32; 2]) -> Vec<Row> {
    let mut rows = [
        half::rows(capability),
        convert::rows(),
        single::rows(),
        library::rows(capability, toolkit),
        tensor::rows(capability),
    ]
    .concat();
    for Row { probe, needs, .. } in &mut rows {
        probe.deviation = deviations::of(probe, capability, toolkit);
        if capability < *needs {
            probe.skipped =
                Some(format!("needs compute capability {}.{}", *needs / 10, *needs % 10));
        }
    }
    rows
}

impl Row {
    /// A correctly rounded probe that every card has.
    fn new(group: &str, name: impl Into<String>, job: Job, rules: Rules, code: String) -> Self {
        Self {
            probe: Probe::new(group, name, job, rules),
            kernel: Kernel { code, ..Kernel::default() },
            needs: super::kernel::ARCHITECTURES[0],
        }
    }

    fn needing(self, capability: u32) -> Self {
        Self { needs: self.needs.max(capability), ..self }
    }

    /// Says whether flushing was asked for, whatever that does to the rules.
    fn asked_to_flush(mut self, ftz: bool) -> Self {
        self.probe.configuration = Configuration { daz: ftz, ftz, ..self.probe.configuration };
        self
    }

    fn within(mut self, bounds: &[Bound]) -> Self {
        self.probe.promise = Promise::Within(bounds.to_vec());
        self
    }

    /// A packed instruction, checked in each of its lanes.
    fn in_both_lanes(self) -> [Self; 2] {
        [(0, "low lane"), (1, "high lane")].map(|(lane, label)| {
            let mut row = self.clone();
            row.kernel.setting = lane;
            row.probe.configuration.label = label.to_owned();
            row
        })
    }
}

fn job(format: Format, op: Op, to: Format) -> Job {
    Job::new(format, op, Some(to)).expect("the table's jobs are valid")
}

/// What `.ftz` means: subnormal operands and tiny results become zero.
fn flushing(ftz: bool, rules: Rules) -> Rules {
    Rules { daz: ftz, ftz, ..rules }
}

/// The same for an fp32 result from widened operands, of which no fp16 one is subnormal.
fn flushing_fp32(ftz: bool, format: Format, rules: Rules) -> Rules {
    Rules { daz: ftz && format != Format::FP16, ftz, ..rules }
}
