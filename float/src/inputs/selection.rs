//! How a set of inputs is asked for.

use super::sized::one_of_each_class;
use crate::{Error, Format, Job, OperandClass};

/// The newest version of `edges`. A published version never changes.
pub const EDGES_VERSION: u32 = 2;

/// A set with a chosen number of hard cases, the hardest first. A shorter set is the start of a
/// longer one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct SizedSet {
    /// The number of cases.
    pub cases: u64,
    /// The seed for the cases that are drawn at random.
    pub seed: u64,
    /// The version of the sequence. A published version never changes.
    pub version: u32,
}

impl SizedSet {
    /// The newest version. Sized sets are numbered together with `edges`.
    pub const VERSION: u32 = EDGES_VERSION;
    /// The seed that is used unless another is asked for.
    pub const DEFAULT_SEED: u64 = 1;
    /// The most cases that any set can have. No run could finish so many.
    pub const MAX_CASES: u64 = 1 << 60;

    /// A set in the newest version.
    pub const fn new(cases: u64, seed: u64) -> Self {
        Self { cases, seed, version: Self::VERSION }
    }
}

/// How cases are chosen from a domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum InputKind {
    /// Every case, counting upward with the first operand slowest.
    All,
    /// A reproducible choice of hard cases, in the given version.
    Edges(u32),
    /// A chosen number of hard cases.
    Sized(SizedSet),
    /// The cases of a list, which [`crate::Inputs::listed`] takes.
    Listed,
}

impl InputKind {
    /// The newest `edges`.
    pub const EDGES: Self = Self::Edges(EDGES_VERSION);

    /// The kind's name: `all`, `edges`, `sized` or `listed`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Edges(_) => "edges",
            Self::Sized(_) => "sized",
            Self::Listed => "listed",
        }
    }

    /// The kind's name with everything that decides the cases, as in `edges1` or `sized1-n500-s1`.
    pub fn label(self) -> String {
        match self {
            Self::Edges(version) => format!("edges{version}"),
            Self::Sized(SizedSet { cases, seed, version }) => {
                format!("sized{version}-n{cases}-s{seed}")
            }
            _ => self.name().to_owned(),
        }
    }

    /// Whether this kind of set has a later version.
    pub const fn is_superseded(self) -> bool {
        matches!(
            self,
            Self::Edges(..EDGES_VERSION)
                | Self::Sized(SizedSet { version: ..SizedSet::VERSION, .. })
        )
    }

    /// The same request in each earlier version, the newest first.
    pub fn earlier_versions(self) -> impl Iterator<Item = Self> {
        let version = match self {
            Self::Edges(version) | Self::Sized(SizedSet { version, .. }) => version,
            _ => 0,
        };
        (1..version).rev().map(move |version| match self {
            Self::Sized(size) => Self::Sized(SizedSet { version, ..size }),
            _ => Self::Edges(version),
        })
    }

    /// The command-line options that ask for this kind. They name the version unless it is the
    /// newest.
    pub fn options(self) -> String {
        match self {
            Self::Edges(..EDGES_VERSION) => format!("--inputs {}", self.label()),
            Self::Sized(SizedSet { cases, seed, version: version @ ..SizedSet::VERSION }) => {
                let newest = Self::Sized(SizedSet::new(cases, seed));
                format!("{} {}", newest.options(), Self::Edges(version).options())
            }
            Self::Sized(SizedSet { cases, seed: SizedSet::DEFAULT_SEED, .. }) => {
                format!("--cases {cases}")
            }
            Self::Sized(SizedSet { cases, seed, .. }) => format!("--cases {cases} --seed {seed}"),
            _ => format!("--inputs {}", self.name()),
        }
    }
}

impl std::str::FromStr for InputKind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let names = [
            (Self::All, "all", &[][..]),
            (Self::EDGES, "edges", &["edges2"]),
            (Self::Edges(1), "edges1", &[]),
        ];
        crate::names::look_up("input set", text, names.into_iter())
    }
}

/// The patterns of one operand from `low` to `high`, both included, except for any in the gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Span {
    /// The first pattern.
    pub low: u64,
    /// The last pattern.
    pub high: u64,
    /// The first and the last of the patterns that are left out. A range of values that crosses
    /// zero has such a gap between its positive and its negative part.
    pub gap: Option<[u64; 2]>,
}

impl Span {
    /// Every pattern of a format.
    pub const fn whole(format: Format) -> Self {
        Self { low: 0, high: format.mask(), gap: None }
    }

    /// A single pattern.
    pub const fn only(bits: u64) -> Self {
        Self { low: bits, high: bits, gap: None }
    }

    /// The number of patterns in the span.
    pub const fn count(self) -> u128 {
        let left_out = if let Some([first, last]) = self.gap { last - first + 1 } else { 0 };
        (self.high - self.low - left_out) as u128 + 1
    }

    /// Whether the span has this pattern.
    pub const fn contains(self, bits: u64) -> bool {
        let is_left_out = matches!(self.gap, Some([first, last]) if first <= bits && bits <= last);
        self.low <= bits && bits <= self.high && !is_left_out
    }

    /// The span's one or two runs of consecutive patterns, in rising order.
    pub fn runs(self) -> impl Iterator<Item = Self> {
        let run = |low, high| Self { low, high, gap: None };
        let runs = match self.gap {
            None => [Some(self), None],
            Some([first, last]) => [Some(run(self.low, first - 1)), Some(run(last + 1, self.high))],
        };
        runs.into_iter().flatten()
    }

    /// The span's pattern number `index`, counting upward from 0.
    #[inline]
    pub const fn nth(self, index: u64) -> u64 {
        match (self.low + index, self.gap) {
            (bits, Some([first, last])) if bits >= first => bits + (last - first + 1),
            (bits, _) => bits,
        }
    }

    /// The index of one of the span's patterns. This is the inverse of [`Span::nth`].
    #[inline]
    pub const fn index_of(self, bits: u64) -> u64 {
        match self.gap {
            Some([first, last]) if bits > last => bits - self.low - (last - first + 1),
            _ => bits - self.low,
        }
    }

    /// Maps any pattern into the span. A pattern that is already in the span stays as it is.
    #[inline]
    pub fn fold(self, bits: u64) -> u64 {
        if self.contains(bits) { bits } else { self.nth((u128::from(bits) % self.count()) as u64) }
    }
}

/// A request for inputs. The default is every case if there are at most 2^32, and else `edges`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Selection {
    /// How cases are chosen.
    pub kind: Option<InputKind>,
    /// What the operands a, b and c are narrowed to.
    pub spans: [Option<Span>; 3],
}

impl Selection {
    /// The classes that each operand has within its range. The list is empty unless the job
    /// [has scalar operands](Job::has_scalar_operands).
    pub fn operand_classes(&self, job: Job) -> Vec<Vec<OperandClass>> {
        let classes = |(format, span): (Format, &Option<Span>)| {
            let patterns = one_of_each_class(format, span.unwrap_or(Span::whole(format)));
            patterns.into_iter().map(|bits| OperandClass::of(format, bits)).collect()
        };
        let formats = job.operand_formats().filter(|_| job.has_scalar_operands());
        formats.zip(&self.spans).map(classes).collect()
    }
}

impl From<InputKind> for Selection {
    fn from(kind: InputKind) -> Self {
        Self { kind: Some(kind), ..Self::default() }
    }
}

impl From<SizedSet> for Selection {
    fn from(size: SizedSet) -> Self {
        InputKind::Sized(size).into()
    }
}
