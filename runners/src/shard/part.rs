//! What a shard hands on of one check.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use allbits_float::Selection;
use serde::{Deserialize, Serialize};

use crate::Probe;
use crate::diagnosis::Omen;
use crate::report::kept::Rows;
use crate::tally::{Counts, Scope};

/// What a check was made from, as far as a merge needs that.
#[derive(Clone, Default)]
pub struct Origin(pub(crate) Option<Arc<(Probe, Option<Run>)>>);

/// Of a probe that was not skipped.
pub(crate) struct Run {
    pub setting: Setting,
    pub part: Part,
    pub rows: Rows,
}

/// What is the same in every shard.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Setting {
    pub scope: Scope,
    #[serde(with = "crate::stored::selection")]
    pub selection: Selection,
    /// The vector file, with its hash.
    pub file: Option<(PathBuf, String)>,
    pub way: Way,
    pub piece_cases: u64,
    pub turn: u64,
}

/// How results are compared.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Way {
    Cases,
    Digests { published: bool },
    EveryFma,
}

/// What one shard found.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Part {
    pub omen: Omen,
    pub counts: Counts,
    pub differences: Differences,
}

/// Of [`Way::EveryFma`]: the operands and the result of each difference, by the number of its launch.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Differences(pub BTreeMap<u64, Vec<[u16; 4]>>);

impl Origin {
    pub(crate) fn new(probe: &Probe, run: Option<Run>) -> Self {
        Self(Some(Arc::new((probe.clone(), run))))
    }

    pub(crate) fn run(&self) -> Option<&Run> {
        self.0.as_ref()?.1.as_ref()
    }
}

/// Checks are equal if they say the same, wherever they come from.
impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Origin").finish_non_exhaustive()
    }
}
