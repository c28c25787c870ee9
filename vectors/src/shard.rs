//! One of several parts of a run, which different machines can do independently.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The most missing shards that a message names.
const MAX_NAMED: usize = 8;

/// Part K of N, written `K/N`, with K from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

/// Why a text is not a shard, or why some shards are not a whole run.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum ShardError {
    #[error("write K/N with K from 0 to N - 1, such as 0/8; N is at most {}", Shard::MAX_COUNT)]
    Malformed,
    #[error("{name} is shard {shard}, but {other} is one of {count}")]
    OtherCount { name: String, shard: Shard, other: String, count: u32 },
    #[error("shard {shard} is given twice: {first} and {second}")]
    Repeated { shard: Shard, first: String, second: String },
    #[error("{missing} of {count} shards missing: {named}")]
    Missing { missing: u32, count: u32, named: String },
}

impl Shard {
    /// The only part of a run that is not split.
    pub const WHOLE: Self = Self { index: 0, count: 1 };
    /// The most shards in a run.
    const MAX_COUNT: u32 = 1 << 24;

    /// Part `index` of `count`.
    pub fn new(index: u32, count: u32) -> Result<Self, ShardError> {
        let valid = index < count && count <= Self::MAX_COUNT;
        valid.then_some(Self { index, count }).ok_or(ShardError::Malformed)
    }

    /// The shard's number, which is K in `K/N`.
    pub fn index(self) -> u32 {
        self.index
    }

    /// The number of shards in the run, which is N in `K/N`.
    pub fn count(self) -> u32 {
        self.count
    }

    /// This shard's share of `0..pieces`. The shares follow one another, differ in length by at
    /// most one, and may be empty. Shard 0 has piece 0.
    pub fn share(self, pieces: u64) -> Range<u64> {
        let start = |index: u32| {
            (u128::from(pieces) * u128::from(index)).div_ceil(self.count.into()) as u64
        };
        start(self.index)..start(self.index + 1)
    }

    /// This shard's share of the pieces of set number `set` in a run. Each set starts one shard
    /// later than the previous set, so that many small sets are spread over the shards too.
    pub fn share_in_turn(self, set: usize, pieces: u64) -> Range<u64> {
        let back = (set % self.count as usize) as u32;
        Self { index: (self.index + self.count - back) % self.count, ..self }.share(pieces)
    }

    /// Checks that some shards are all the shards of one run, once each. Each has a name for
    /// messages.
    pub fn check_complete<Name: Display>(
        given: impl IntoIterator<Item = (Self, Name)>,
    ) -> Result<(), ShardError> {
        let mut count = 1;
        let mut names = BTreeMap::<u32, Name>::new();
        for (shard, name) in given {
            if let Some(other) = names.values().next().filter(|_| shard.count != count) {
                let name = name.to_string();
                let other = other.to_string();
                return Err(ShardError::OtherCount { name, shard, other, count });
            }
            if let Some(first) = names.get(&shard.index) {
                let first = first.to_string();
                let second = name.to_string();
                return Err(ShardError::Repeated { shard, first, second });
            }
            count = shard.count;
            names.insert(shard.index, name);
        }
        let missing = count - names.len() as u32;
        let absent = (0..count).filter(|index| !names.contains_key(index)).take(MAX_NAMED);
        let mut named: Vec<_> = absent.map(|index| Self { index, count }.to_string()).collect();
        named.extend((missing as usize > MAX_NAMED).then(|| "...".to_owned()));
        match missing {
            0 => Ok(()),
            _ => Err(ShardError::Missing { missing, count, named: named.join(", ") }),
        }
    }
}

impl FromStr for Shard {
    type Err = ShardError;

    fn from_str(text: &str) -> Result<Self, ShardError> {
        let number = |digits: &str| digits.parse().map_err(|_| ShardError::Malformed);
        let (index, count) = text.split_once('/').ok_or(ShardError::Malformed)?;
        Self::new(number(index)?, number(count)?)
    }
}

impl Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = ShardError;

    fn try_from(text: String) -> Result<Self, ShardError> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_k_below_n_parses() {
        assert_eq!("3/8".parse::<Shard>().unwrap().to_string(), "3/8");
        for text in ["8/8", "0/0", "-1/8", "3", "1/2/3", "a/b", "0/16777217", ""] {
            assert_eq!(text.parse::<Shard>(), Err(ShardError::Malformed), "{text}");
        }
    }

    #[test]
    fn shares_are_even_and_cover_everything_in_order() {
        for (pieces, count) in [(0, 3), (1, 5), (10, 3), (7, 7), (3, 100), (u64::MAX, 1000)] {
            let mut next = 0;
            for index in 0..count {
                let share = Shard::new(index, count).unwrap().share(pieces);
                assert_eq!(share.start, next);
                assert!(share.end - share.start - pieces / u64::from(count) <= 1);
                next = share.end;
            }
            assert_eq!(next, pieces);
        }
    }

    #[test]
    fn what_keeps_shards_from_being_whole_is_named() {
        let check = |texts: &str| {
            let given = texts.split(' ').map(|text| text.parse().unwrap()).zip('a'..);
            Shard::check_complete(given).map_err(|error| error.to_string()).err()
        };
        assert_eq!(check("1/2 0/2"), None);
        assert_eq!(check("1/4 3/4").unwrap(), "2 of 4 shards missing: 0/4, 2/4");
        assert_eq!(check("1/2 0/2 1/2").unwrap(), "shard 1/2 is given twice: a and c");
        assert_eq!(check("0/2 1/3").unwrap(), "b is shard 1/3, but a is one of 2");
        assert!(check("0/5000").unwrap().ends_with("7/5000, 8/5000, ..."));
    }
}
