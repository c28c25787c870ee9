//! One case with the target's result and the right one.

use allbits_float::{Case, Flags};
use serde::{Deserialize, Serialize};

/// One case, with the target's result and the right one as bit patterns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Example {
    /// The case.
    pub operands: Case,
    /// The target's result.
    pub got: u64,
    /// The correctly rounded result.
    pub want: u64,
    /// The target's exception flags, if it returns any.
    pub got_flags: Option<Flags>,
    /// The right flags, if the target returns any.
    pub want_flags: Option<Flags>,
}
