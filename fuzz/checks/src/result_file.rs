//! The reader behind `runner --target file:`: text, CSV, raw and NumPy tables, and zstd.

use allbits_float::{Job, Reference, Source};
use allbits_runners::foreign::{Options, ResultFile};
use allbits_runners::{Error, Host, Request};
use allbits_vectors::cases::FIRST_LINES;
use zstd::bulk::Compressor;

use crate::parsers;

/// A few lines, and rarely a whole number of them.
const FRAME_BYTES: usize = 47;

struct Quiet;

impl Host for Quiet {
    fn source(&self, job: Job) -> Result<Box<dyn Source>, Error> {
        Ok(allbits_gen::fastest(job))
    }

    fn reference(&self, job: Job) -> Option<Box<dyn Reference>> {
        Some(Box::new(allbits_gen::Oracle::new(job)))
    }
}

/// The first line names a job and any switches, as in `fp16 add flags`. The rest is the file.
///
/// A short file arrives in one read, which goes to the general parser. In small zstd frames it
/// arrives in pieces, which reach the short cut for regular lines if the switch `long` is given.
/// Both have to find the same.
pub fn check(bytes: &[u8]) {
    let (title, content) = parsers::titled(bytes);
    let words: Vec<_> = title.split(' ').collect();
    let Some(job) = parsers::job(&words) else { return };
    let [binary, flags, partial] = ["binary", "flags", "partial"].map(|word| words.contains(&word));
    let options = Options { binary, flags, partial, ..Options::default() };
    let (formats, ops, to) = (vec![job.format()], vec![job.op()], vec![job.to()]);
    let (container, reading) = (parsers::container(&words), parsers::reading(&words));
    let request = Request { formats, ops, to, container, ..Request::default() };
    let content = &*lengthened(content, words.contains(&"long"));
    let audit = |suffix: &str, content: &[u8]| {
        let file = tempfile::NamedTempFile::with_suffix(suffix).unwrap();
        std::fs::write(&file, content).unwrap();
        let target = ResultFile::new(file.path().display().to_string(), options, reading.clone());
        let check = allbits_runners::audit(&target, &request, &Quiet).ok()?.checks()[0].clone();
        Some((check.cases, check.mismatches, check.verdict, check.examples))
    };
    let found = audit(".txt", content);
    if !content.starts_with(&zstd::zstd_safe::MAGICNUMBER.to_le_bytes()) {
        let mut compressor = Compressor::new(1).unwrap();
        let frames =
            content.chunks(FRAME_BYTES).flat_map(|part| compressor.compress(part).unwrap());
        assert_eq!(found, audit(".zst", &frames.collect::<Vec<_>>()), "in pieces");
    }
}

/// The short cut starts only after the first lines, so a long file repeats its first line that often.
fn lengthened(content: &[u8], is_long: bool) -> Vec<u8> {
    let first = content.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    [&first.repeat(if is_long { FIRST_LINES } else { 0 }), content].concat()
}
