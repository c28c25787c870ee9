//! How shards and checkpoints hold values: as compressed MessagePack, with names for what has one.

use std::io::{self, BufReader, BufWriter};
use std::path::Path;

use allbits_float::{
    Flags, Format, InputKind, Job, Op, Profile, Round, Rules, Selection, Size, Span, Tininess,
};
use allbits_vectors::export::Container;
use allbits_vectors::hash::hash_of_file;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) fn pack(value: &impl Serialize) -> Vec<u8> {
    let packed = || -> Result<_, Box<dyn std::error::Error>> {
        let mut out = BufWriter::new(zstd::Encoder::new(Vec::new(), 1)?);
        rmp_serde::encode::write_named(&mut out, value)?;
        Ok(out.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?)
    };
    packed().expect("plain data packs in memory")
}

pub(crate) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    rmp_serde::from_read(BufReader::new(zstd::Decoder::with_buffer(bytes).ok()?)).ok()
}

/// What tells whether a file is still the same.
pub(crate) fn file_hash(path: &Path) -> Result<String, crate::Error> {
    let place = path.display().to_string();
    hash_of_file(path).map_err(|error| crate::Error::Target { place, source: error.into() })
}

/// A value as its name.
pub(crate) mod text {
    use std::fmt::Display;
    use std::str::FromStr;

    use super::*;

    pub fn serialize<S: Serializer>(value: &impl Display, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(value)
    }

    pub fn deserialize<'d, T: FromStr<Err: Display>, D: Deserializer<'d>>(
        from: D,
    ) -> Result<T, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}

/// A module for `serde(with)`, from the ways to a stored form and back.
macro_rules! stored_as {
    ($name:ident: $own:ty => $stored:ty, $to:expr, $back:expr) => {
        pub(crate) mod $name {
            use super::*;

            pub fn serialize<S: Serializer>(own: &$own, out: S) -> Result<S::Ok, S::Error> {
                let to: fn($own) -> $stored = $to;
                to(*own).serialize(out)
            }

            pub fn deserialize<'d, D: Deserializer<'d>>(from: D) -> Result<$own, D::Error> {
                let back: fn($stored) -> Option<$own> = $back;
                back(Deserialize::deserialize(from)?).ok_or(D::Error::custom(stringify!($name)))
            }
        }
    };
}

stored_as!(job: Job => (Named<Format>, Named<Op>, Named<Format>, usize),
    |job| (Named(job.format()), Named(job.op()), Named(job.to()), job.arity()),
    |(format, op, to, arity)| Job::new(format.0, op.0, Some(to.0)).ok()?.with_arity(arity).ok());
stored_as!(optional_text: Option<Tininess> => Option<Named<Tininess>>,
    |rule| rule.map(Named),
    |rule| Some(rule.map(|rule| rule.0)));
stored_as!(optional_round: Option<Round> => Option<Named<Round>>,
    |mode| mode.map(Named),
    |mode| Some(mode.map(|mode| mode.0)));
stored_as!(spans: [Span; 3] => [Ends; 3],
    |spans| spans.map(Ends),
    |ends| Some(ends.map(|ends| ends.0)));
stored_as!(selection: Selection => (Option<Kind>, [Option<Ends>; 3]),
|Selection { kind, spans }| (kind.map(Kind), spans.map(|span| span.map(Ends))),
|(kind, ends)| Some(Selection {
    kind: kind.map(|kind| kind.0),
    spans: ends.map(|ends| ends.map(|ends| ends.0)),
}));

#[derive(Serialize, Deserialize)]
#[serde(bound = "T: std::fmt::Display + std::str::FromStr<Err: std::fmt::Display>")]
struct Named<T>(#[serde(with = "text")] T);

#[derive(Serialize, Deserialize)]
struct Ends(#[serde(with = "StoredSpan")] Span);

#[derive(Serialize, Deserialize)]
struct Kind(#[serde(with = "StoredKind")] InputKind);

#[derive(Serialize, Deserialize)]
#[serde(remote = "InputKind")]
enum StoredKind {
    All,
    Edges(u32),
    Sized(#[serde(with = "StoredSize")] Size),
    Listed,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Size")]
struct StoredSize {
    cases: u64,
    seed: u64,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Span")]
pub(crate) struct StoredSpan {
    low: u64,
    high: u64,
    gap: Option<[u64; 2]>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Flags")]
pub(crate) struct StoredFlags(u8);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Container")]
pub(crate) enum StoredContainer {
    Bare,
    Fp32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rules")]
pub(crate) struct StoredRules {
    #[serde(with = "text")]
    round: Round,
    daz: bool,
    ftz: bool,
    #[serde(with = "text")]
    tininess: Tininess,
    saturate: bool,
    #[serde(with = "text")]
    profile: Profile,
}
