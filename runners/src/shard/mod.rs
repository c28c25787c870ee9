//! What an audit saves so that another process can continue it or merge it. `docs/clusters.md`
//! describes shards and checkpoints for users.

mod checkpoint;
mod diff_log;
mod partial;

pub(crate) use checkpoint::{Checkpoint, TaskState};
pub(crate) use diff_log::{ByteBudget, DiffLog, LogEntries};
pub(crate) use partial::{
    CheckHeader, CheckParams, DigestRechecks, PartialComparison, PartialResult, PartialSide,
    ShardCounts, SideHeader, Suspects,
};
