//! The key `merge` of a shard's JSON report, which holds what a merge needs and a hash of the file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use allbits_vectors::Shard;
use allbits_vectors::hash::hex;
use allbits_vectors::lines::as_utf8;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::json::ReportJson;

const MAX_BYTES: u64 = 128 << 20;

/// The key `merge`. Its parts stay unparsed until `program` has shown that this build can read them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MergeSection {
    /// The version of allbits that wrote the shard.
    pub program: String,
    /// The options, targets and files that all shards must have in common.
    #[serde(rename = "terms")]
    pub fingerprint: Box<RawValue>,
    /// A description of each target.
    pub sides: Box<RawValue>,
    /// What each check ran, which all shards must have in common.
    pub checks: Box<RawValue>,
    /// What this shard counted.
    pub counts: Box<RawValue>,
    /// The CSV rows of each check that ran.
    pub rows: Box<RawValue>,
    /// The hash of the whole file with this value empty, and without white space.
    pub sha256: String,
}

/// The keys of a shard's file that a merge reads.
#[derive(Deserialize)]
struct ShardFile {
    shard: Option<Shard>,
    merge: Option<MergeSection>,
}

/// Hashes JSON without its white space, so that other line ends or indentation do no harm.
#[derive(Default)]
struct JsonHasher(Sha256);

impl Write for JsonHasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let words = bytes.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        words.for_each(|word| self.0.update(word));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl ReportJson<'_> {
    /// Fills in the hash, if this is a shard's report.
    pub fn add_hash(&mut self) -> io::Result<()> {
        if self.merge.is_some() {
            let mut hasher = BufWriter::new(JsonHasher::default());
            serde_json::to_writer(&mut hasher, self)?;
            let hash = hex(hasher.into_inner().map_err(io::IntoInnerError::into_error)?.0);
            self.merge.iter_mut().for_each(|merge| merge.sha256.clone_from(&hash));
        }
        Ok(())
    }
}

impl MergeSection {
    /// Reads a shard's file, or says what is wrong with it.
    pub fn read(path: &Path) -> Result<(Shard, Self), String> {
        let read = || -> io::Result<_> {
            let mut file = BufReader::new(as_utf8(File::open(path)?)?.take(MAX_BYTES + 1));
            let mut bytes = Vec::new();
            // A file that is not JSON may be large, so it is not read.
            if file.fill_buf()?.trim_ascii_start().starts_with(b"{") {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        let bytes = read().map_err(|error| error.to_string())?;
        let file = match serde_json::from_slice(&bytes) {
            _ if bytes.is_empty() => {
                return Err("it is empty, or no report from runner --json".to_owned());
            }
            _ if bytes.len() as u64 > MAX_BYTES => {
                return Err("it is larger than any shard".to_owned());
            }
            Err(error) if error.is_eof() => return Err("it is cut short".to_owned()),
            file => file.map_err(|error| format!("it is damaged: {error}"))?,
        };
        let (shard, section) = match file {
            ShardFile { shard: Some(shard), merge: Some(section) } => (shard, section),
            ShardFile { shard: None, merge: None } => {
                return Err("it is no shard: it was not made with --shard".to_owned());
            }
            _ => return Err("it is damaged: it lacks the key `shard` or `merge`".to_owned()),
        };
        let hash_start = memchr::memmem::rfind(&bytes, section.sha256.as_bytes()).unwrap_or(0);
        let mut hasher = JsonHasher::default();
        for part in [&bytes[..hash_start], &bytes[hash_start + section.sha256.len()..]] {
            hasher.write_all(part).expect("hashing cannot fail");
        }
        match hex(hasher.0) == section.sha256 {
            true => Ok((shard, section)),
            false => Err("it is damaged or edited: it does not match its hash".to_owned()),
        }
    }
}
