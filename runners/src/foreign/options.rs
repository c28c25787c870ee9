//! How a library, a program or a file is to be run or read.

use std::time::Duration;

use allbits_vectors::cases::Reading;

use super::Signature;
use crate::report::quoted;

/// `docs/targets.md` describes each, under the name of its option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// A library function's types.
    pub signature: Signature,
    /// A library function takes arrays.
    pub batch: bool,
    /// A library runs with the processor flushing subnormals.
    pub host_ftz: bool,
    /// A library of C's float types runs with the processor in the rounding mode that is checked.
    pub host_round: bool,
    /// A program or a file has words in place of lines.
    pub binary: bool,
    /// Flags come with each result.
    pub flags: bool,
    /// A file's lines may be only a part of a set.
    pub partial: bool,
    /// How long a library or a program may go without progress.
    pub timeout: Duration,
    /// How many copies of it may run at once.
    pub processes: Option<usize>,
}

impl Options {
    /// The default timeout.
    pub const TIMEOUT: Duration = Duration::from_secs(10);

    /// The command that runs a target in this way.
    pub(super) fn invocation(&self, target: &str) -> String {
        let switches = [
            (self.signature != Signature::Bits, format!(" --signature {}", self.signature.name())),
            (self.batch, " --batch".into()),
            (self.host_ftz, " --host-ftz".into()),
            (!self.host_round, " --no-host-round".into()),
            (self.binary, " --binary".into()),
            (self.flags, " --flags".into()),
            (self.partial, " --partial".into()),
            (self.timeout != Self::TIMEOUT, format!(" --timeout {}", self.timeout.as_secs_f64())),
        ];
        let given = switches.into_iter().filter_map(|(on, text)| on.then_some(text));
        format!("runner --target {}{}", quoted(target), given.collect::<String>())
    }
}

/// Each `--column`, after a space.
pub(super) fn column_options(reading: &Reading) -> String {
    reading
        .columns
        .iter()
        .map(|column| format!(" --column {}", quoted(&column.to_string())))
        .collect()
}

impl Default for Options {
    fn default() -> Self {
        Self {
            signature: Signature::Bits,
            batch: false,
            host_ftz: false,
            host_round: true,
            binary: false,
            flags: false,
            partial: false,
            timeout: Self::TIMEOUT,
            processes: None,
        }
    }
}
