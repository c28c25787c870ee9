//! The floating-point mode in which a library is called.

use allbits_float::Round;
use serde::{Deserialize, Serialize};

use super::Signature;
use crate::foreign::{FloatMode, Options};

const OPT_OUT: &str = "add --no-host-round if it chooses its own rounding";

/// What a worker sets once the library is loaded. The rest stays as the library leaves it.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct HostMode {
    round: Option<Mode>,
    flushes: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
struct Mode(#[serde(with = "crate::stored::text")] Round);

fn sets_rounding(options: Options) -> bool {
    options.host_round && options.signature != Signature::Bits
}

impl HostMode {
    /// The mode for a check that expects `round`, unless the processor lacks it.
    pub fn new(options: Options, round: Round) -> Result<Self, String> {
        let round = sets_rounding(options).then_some(round);
        if options.host_ftz && !FloatMode::IS_SUPPORTED {
            return Err("--host-ftz needs x86-64 or AArch64".to_owned());
        } else if let Some(round) = round.filter(|&it| FloatMode::PLAIN.rounding(it).is_none()) {
            return Err(format!("the processor cannot be set to {round}: {OPT_OUT}"));
        }
        Ok(Self { round: round.map(Mode), flushes: options.host_ftz })
    }

    /// What a report says of the processor.
    pub fn describe(options: Options) -> String {
        let flushing = if options.host_ftz { "flushing and " } else { "" };
        let rounding = match sets_rounding(options) {
            true => "set to each check's rounding mode",
            false => "rounding to nearest unless the library changes that",
        };
        format!("with the processor {flushing}{rounding}")
    }

    /// The mode of the first call, given the one that loading the library has left.
    pub fn enter(self, loaded: FloatMode) -> Result<FloatMode, String> {
        // Setting the mode would hide that the library's users run in another.
        if self.rounds_otherwise(loaded) && loaded.round() != Some(Round::Rne) {
            return Err(Self::changed("as it loads", loaded));
        }
        let mode = self.round.and_then(|Mode(round)| loaded.rounding(round)).unwrap_or(loaded);
        Ok(if self.flushes { mode.flushing() } else { mode })
    }

    /// Refuses the mode that some calls have left, if it is not the one that the report will state.
    pub fn check(self, left: FloatMode) -> Result<(), String> {
        if self.rounds_otherwise(left) {
            Err(Self::changed("in a call", left))
        } else if self.flushes && left.flushing() != left {
            Err("it turns the processor's flushing off in a call: leave out --host-ftz".to_owned())
        } else {
            Ok(())
        }
    }

    fn rounds_otherwise(self, mode: FloatMode) -> bool {
        self.round.is_some_and(|Mode(round)| mode.round() != Some(round))
    }

    fn changed(when: &str, mode: FloatMode) -> String {
        let to = mode.round().map(|round| format!(" to {round}")).unwrap_or_default();
        format!("it changes the processor's rounding mode{to} {when}, and leaves it so: {OPT_OUT}")
    }
}
