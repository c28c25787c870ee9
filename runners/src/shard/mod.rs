//! Audits that are split among machines, or killed and resumed. `docs/clusters.md` describes them.
//!
//! A [`Ledger`] deals each pass its [`Pieces`] and saves how far it has come. A shard's report
//! carries a [`Part`] of each check, and a [`crate::Merge`] adds those up and concludes them with the code
//! of a single run. Where that calls for another pass, it replays the shards' records.

mod checkpoint;
mod ledger;
mod part;
pub(crate) mod seal;
mod share;
mod terms;

pub(crate) use checkpoint::Checkpoint;
pub use ledger::Ledger;
pub(crate) use ledger::SavedFailure;
pub use part::Origin;
pub(crate) use part::{Differences, Part, Run, Setting, Way};
pub(crate) use seal::{Pending, Side};
pub(crate) use share::{Deal, Pieces, Share};
pub(crate) use terms::{Terms, program};
