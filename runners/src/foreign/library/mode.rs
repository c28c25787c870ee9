//! The floating-point mode in which a library is called.

use allbits_float::Round;
use allbits_os::FloatMode;
use serde::{Deserialize, Serialize};

use super::Signature;
use crate::foreign::Options;

const OPT_OUT: &str = "add --no-host-round if it chooses its own rounding";

/// The floating-point controls that a worker process sets after it has loaded the library.
/// The other controls stay as the library leaves them.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct ModeSetting {
    /// The rounding mode to set, or `None` to keep the one that the library leaves.
    round: Option<Round>,
    flushes: bool,
}

fn sets_rounding(options: Options) -> bool {
    options.host_round && options.signature != Signature::Bits
}

impl ModeSetting {
    /// The controls for a check that expects `round`. Fails if the processor cannot be set so.
    pub fn new(options: Options, round: Round) -> Result<Self, String> {
        let round = sets_rounding(options).then_some(round);
        if options.host_ftz && !FloatMode::IS_SUPPORTED {
            return Err("--host-ftz needs x86-64 or AArch64".to_owned());
        } else if let Some(round) = round.filter(|&it| FloatMode::PLAIN.rounding(it).is_none()) {
            return Err(format!("the processor cannot be set to {round}: {OPT_OUT}"));
        }
        Ok(Self { round, flushes: options.host_ftz })
    }

    /// Says, for a report, how the processor is set while the function runs.
    pub fn describe(options: Options) -> String {
        let flushing = if options.host_ftz { "flushing and " } else { "" };
        let rounding = match sets_rounding(options) {
            true => "set to each check's rounding mode",
            false => "rounding to nearest unless the library changes that",
        };
        format!("with the processor {flushing}{rounding}")
    }

    /// The mode for the first call. `after_load` is the thread's mode just after the library has
    /// loaded.
    pub fn enter(self, after_load: FloatMode) -> Result<FloatMode, String> {
        // Overriding a rounding mode that the library sets would hide what the library's users get.
        if self.rounds_otherwise(after_load) && after_load.round() != Some(Round::Rne) {
            return Err(Self::changed("as it loads", after_load));
        }
        let mode = self.round.and_then(|round| after_load.rounding(round)).unwrap_or(after_load);
        Ok(if self.flushes { mode.flushing() } else { mode })
    }

    /// Fails if `after_call`, the thread's mode after a batch, is not the mode that the report will
    /// state.
    pub fn check(self, after_call: FloatMode) -> Result<(), String> {
        if self.rounds_otherwise(after_call) {
            Err(Self::changed("in a call", after_call))
        } else if self.flushes && after_call.flushing() != after_call {
            Err("it turns the processor's flushing off in a call: leave out --host-ftz".to_owned())
        } else {
            Ok(())
        }
    }

    /// Whether `mode` has another rounding mode than the one that is to be set.
    fn rounds_otherwise(self, mode: FloatMode) -> bool {
        self.round.is_some_and(|round| mode.round() != Some(round))
    }

    /// The message for a library that changes the rounding mode to that of `mode`.
    fn changed(when: &str, mode: FloatMode) -> String {
        let to = mode.round().map(|round| format!(" to {round}")).unwrap_or_default();
        format!("it changes the processor's rounding mode{to} {when}, and leaves it so: {OPT_OUT}")
    }
}
