//! A shard's file: its own report, then what a merge needs, then a hash of all that.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use allbits_vectors::Shard;
use allbits_vectors::hash::hex;
use allbits_vectors::lines::as_utf8;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::terms::Terms;
use super::{Ledger, Setting};
use crate::report::compared::Compared;
use crate::report::{Ending, Invocation, Wordings};
use crate::stored::{pack, unpack};
use crate::{Check, Probe, Report, TargetInfo};

const MOST_BYTES: u64 = 96 << 20;

/// What a shard's report keeps until it is written.
#[derive(Clone, Debug)]
pub(crate) struct Pending {
    pub ledger: Ledger,
    pub sides: Vec<Side>,
    pub compared: Vec<Compared>,
}

/// Reports are equal if they say the same.
impl PartialEq for Pending {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// One target of a report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Side {
    pub target: TargetInfo,
    pub ending: Ending,
    /// How many of the report's checks are its own.
    pub checks: usize,
    /// How many of its notes came from summing up its checks, which a merge does anew.
    pub summed_notes: usize,
    /// The others.
    pub notes: Vec<String>,
}

/// What every shard has to say alike of one check.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub probe: Probe,
    /// Or why it was skipped.
    pub setting: Result<Setting, Option<String>>,
    pub vectors: Option<String>,
    pub evidence: Option<String>,
    pub invocation: Option<Invocation>,
    pub wordings: Option<Wordings>,
}

/// The key `merge`. Each part but the first and the last is packed, and in Base64.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sealed {
    pub program: String,
    /// [`Terms`].
    pub terms: String,
    /// Each [`Side`].
    pub sides: String,
    /// An [`Entry`] for each check.
    pub checks: String,
    /// For each that ran a [`super::Part`], and for each comparison a [`Compared`].
    pub counts: String,
    /// For each that ran, its rows for the CSV.
    pub rows: String,
    sha256: String,
}

#[derive(Serialize)]
struct Written<'r> {
    #[serde(flatten)]
    report: &'r Report,
    merge: &'r Sealed,
}

/// The keys of a file that a merge reads.
#[derive(Deserialize)]
struct Opened {
    shard: Option<Shard>,
    merge: Option<Sealed>,
}

impl Report {
    /// What [`Report::write_json`] writes.
    pub fn json(&self) -> String {
        let mut bytes = Vec::new();
        self.write_json(&mut bytes).expect("writing to memory cannot fail");
        String::from_utf8(bytes).expect("JSON is text")
    }

    /// Writes the JSON. A shard's has the key `merge` too, which serialising the report leaves out.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let Some(mut merge) = self.sealed() else {
            serde_json::to_writer_pretty(&mut out, self)?;
            return writeln!(out);
        };
        let mut hashed = io::BufWriter::new(Hashed::default());
        serde_json::to_writer(&mut hashed, &Written { report: self, merge: &merge })?;
        merge.sha256 = hex(hashed.into_inner().map_err(io::IntoInnerError::into_error)?.hash);
        serde_json::to_writer_pretty(&mut out, &Written { report: self, merge: &merge })?;
        writeln!(out)
    }

    fn sealed(&self) -> Option<Sealed> {
        let (sides, pending) = (self.sides(), self.pending()?);
        let books = pending.ledger.books()?;
        let mut terms = books.options.clone();
        sides.iter().for_each(|side| terms.add_target(&side.target));
        terms.extend(&books.files);
        let runs = || self.checks().iter().filter_map(|check| check.origin.run());
        let parts: Vec<_> = runs().map(|run| &run.part).collect();
        Some(Sealed {
            program: books.program.clone(),
            terms: encoded::<Terms>(&terms),
            sides: encoded(&sides),
            checks: encoded(&self.checks().iter().map(entry).collect::<Option<Vec<_>>>()?),
            counts: encoded(&(parts, &pending.compared)),
            rows: encoded(&runs().map(|run| &run.rows).collect::<Vec<_>>()),
            sha256: String::new(),
        })
    }
}

fn entry(check: &Check) -> Option<Entry> {
    let (probe, run) = &**check.origin.0.as_ref()?;
    let setting = run.as_ref().map(|run| run.setting.clone()).ok_or_else(|| check.reason.clone());
    let is_fixed = setting.as_ref().is_ok_and(|setting| setting.way == super::Way::Cases);
    Some(Entry {
        probe: probe.clone(),
        setting,
        vectors: check.vectors.clone(),
        evidence: check.evidence.clone().filter(|_| is_fixed),
        invocation: check.invocation.clone(),
        wordings: check.wordings.clone(),
    })
}

fn encoded<T: Serialize>(value: &T) -> String {
    BASE64_STANDARD.encode(pack(value))
}

pub(crate) fn decoded<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let value = BASE64_STANDARD.decode(text).ok().and_then(|bytes| unpack(&bytes));
    value.ok_or_else(|| "it is from another build of allbits".to_owned())
}

/// A hash of JSON that its layout does not change.
#[derive(Default)]
struct Hashed {
    hash: Sha256,
}

impl Write for Hashed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let words = bytes.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        words.for_each(|word| self.hash.update(word));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads a shard's file, or says what is wrong with it.
pub(crate) fn open(path: &Path) -> Result<(Shard, Sealed), String> {
    let read = || -> io::Result<_> {
        let mut file = BufReader::new(as_utf8(std::fs::File::open(path)?)?.take(MOST_BYTES + 1));
        let mut bytes = Vec::new();
        // Whatever else it is may be large.
        if file.fill_buf()?.trim_ascii_start().starts_with(b"{") {
            file.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    };
    let bytes = read().map_err(|error| error.to_string())?;
    let opened = match serde_json::from_slice(&bytes) {
        _ if bytes.is_empty() => {
            return Err("it is empty, or no report from runner --json".to_owned());
        }
        _ if bytes.len() as u64 > MOST_BYTES => {
            return Err("it is larger than any shard".to_owned());
        }
        Err(error) if error.is_eof() => return Err("it is cut short".to_owned()),
        opened => opened.map_err(|error| format!("it is damaged: {error}"))?,
    };
    let (shard, sealed) = match opened {
        Opened { shard: Some(shard), merge: Some(sealed) } => (shard, sealed),
        Opened { shard: None, merge: None } => {
            return Err("it is no shard: it was not made with --shard".to_owned());
        }
        _ => return Err("it is damaged: it lacks the key `shard` or `merge`".to_owned()),
    };
    // The hash is of the file with nothing in its own place.
    let end = memchr::memmem::rfind(&bytes, sealed.sha256.as_bytes()).unwrap_or(0);
    let mut hashed = Hashed::default();
    for part in [&bytes[..end], &bytes[end + sealed.sha256.len()..]] {
        hashed.write_all(part).expect("hashing cannot fail");
    }
    match hex(hashed.hash) == sealed.sha256 {
        true => Ok((shard, sealed)),
        false => Err("it is damaged or edited: it does not match its hash".to_owned()),
    }
}
