//! A folder of findings: for each job, a text file with one case on each line.
//!
//! Every later version has to open what this one writes. `docs/fuzzing.md` specifies it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use allbits_float::{Batch, Inputs, Job};
use allbits_vectors::AtomicFile;
use allbits_vectors::cases::{CaseError, CaseReader, Expected, Reading, Settings};
use allbits_vectors::export::Container;
use allbits_vectors::lines::{LineReader, as_utf8, filled};
use allbits_vectors::numbers::Notation;

use crate::Error;
use crate::error::Problem;

const SIGNATURE: &str = "# allbits corpus ";
const VERSION: &str = "1";
const MOST_BYTES: usize = 4 << 20;

/// Without a folder it has nothing and keeps nothing.
pub(super) struct Corpus<'a> {
    folder: Option<&'a Path>,
    /// There was no such folder before this run.
    pub is_new: bool,
    pub replayed: u64,
    pub added: u64,
}

impl<'a> Corpus<'a> {
    /// Makes the folder if there is none, and sees now that findings can be written to it later.
    pub fn open(folder: Option<&'a Path>) -> Result<Self, Error> {
        let is_new = folder.is_some_and(|folder| !folder.exists());
        if let Some(folder) = folder {
            let parent = folder.parent().filter(|parent| !parent.as_os_str().is_empty());
            if let Some(parent) = parent.filter(|parent| !parent.exists()) {
                let problem = format!("there is no folder {}: make it first", parent.display());
                return Err(failure(folder, problem.into()));
            }
            fs::create_dir_all(folder)
                .and_then(|()| AtomicFile::create(folder.join("trial")))
                .map_err(|error| failure(folder, error.into()))?;
            for entry in fs::read_dir(folder).map_err(|error| failure(folder, error.into()))? {
                let path = entry.map_err(|error| failure(folder, error.into()))?.path();
                if is_misnamed(folder, &path) {
                    let problem = "no job would replay it: its name has to be FORMAT_OP_TO.txt, as in fp32_add_fp32.txt";
                    return Err(failure(&path, problem.into()));
                }
            }
        }
        Ok(Self { folder, is_new, replayed: 0, added: 0 })
    }

    /// The known cases of a set's job that lie within its operands' ranges.
    pub fn replay(&mut self, inputs: &Inputs) -> Result<Batch, Error> {
        let (job, mut within) = (inputs.job(), Batch::new(inputs.job()));
        let Some(folder) = self.folder else { return Ok(within) };
        let path = file(folder, job);
        let (_, known) = read(&path, job).map_err(|problem| failure(&path, problem))?;
        for index in 0..known.len() {
            if known
                .case(index)
                .into_iter()
                .zip(inputs.spans())
                .all(|(bits, span)| span.contains(bits))
            {
                within.push_from(&known, index);
            }
        }
        self.replayed += within.len() as u64;
        Ok(within)
    }

    /// Adds those of some single cases that it lacks, each with a comment.
    pub fn keep(&mut self, job: Job, cases: &[(Batch, String)]) -> Result<(), Error> {
        if let Some(folder) = self.folder.filter(|_| !cases.is_empty()) {
            self.added +=
                add(folder, job, cases).map_err(|problem| failure(&file(folder, job), problem))?;
        }
        Ok(())
    }
}

fn file(folder: &Path, job: Job) -> PathBuf {
    folder.join(format!("{}_{}_{}.txt", job.format(), job.op(), job.to()))
}

/// Whether it is a `.txt` file of this version under a name that no job has.
fn is_misnamed(folder: &Path, path: &Path) -> bool {
    let job = || {
        let (format, rest) = path.file_stem()?.to_str()?.split_once('_')?;
        let (op, to) = rest.rsplit_once('_')?;
        Job::new(format.parse().ok()?, op.parse().ok()?, Some(to.parse().ok()?)).ok()
    };
    let is_signed = || {
        let mut head = Vec::new();
        File::open(path).and_then(|file| as_utf8(file)?.take(64).read_to_end(&mut head)).is_ok()
            && version(&String::from_utf8_lossy(&head)) == Some(VERSION)
    };
    path.extension().is_some_and(|extension| extension == "txt")
        && job().is_none_or(|job| file(folder, job) != path)
        && path.is_file()
        && is_signed()
}

fn version(text: &str) -> Option<&str> {
    text.trim_start().split(['\n', '\r']).next()?.trim_end().strip_prefix(SIGNATURE)
}

fn failure(path: &Path, source: Problem) -> Error {
    Error::Target { place: format!("the corpus {}", path.display()), source }
}

/// A file's text and its cases. A missing one is empty.
fn read(path: &Path, job: Job) -> Result<(String, Batch), Problem> {
    let (mut text, mut cases) = (String::new(), Batch::new(job));
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            text = format!("{SIGNATURE}{VERSION}\n")
        }
        file => drop(as_utf8(file?)?.take(MOST_BYTES as u64 + 1).read_to_string(&mut text)?),
    }
    if text.len() > MOST_BYTES {
        return Err("it is larger than 4 MiB".into());
    }
    match version(&text) {
        Some(VERSION) => {}
        Some(other) => {
            return Err(format!("it is of version {other}, which needs a newer allbits").into());
        }
        None => return Err(format!("its first line is not \"{SIGNATURE}{VERSION}\"").into()),
    }
    let mut lines = LineReader::new(text.as_bytes())?;
    while lines.read(|number, fields| {
        read_case(fields, &mut cases).map_err(|error| CaseError::Field(number, error.to_string()))
    })? {}
    drop(lines);
    Ok((text, cases))
}

/// Lines are added one at a time, so each stands alone. It has patterns, unless it has a value.
fn read_case(fields: &[&str], cases: &mut Batch) -> Result<(), Problem> {
    let (job, fields) = (cases.job(), filled(fields));
    job.check_arity(fields.len())?;
    let has_value = fields.iter().any(|field| Notation::of(field) == Some(Notation::Values));
    let notation = (!has_value).then_some(Notation::Patterns);
    let reading = Reading { notation, ..Reading::default() };
    let settings = Settings::new(job, Container::Bare, Expected::Operands, reading);
    cases.push_from(&CaseReader::of_arguments(settings, fields)?.cases.operands, 0);
    Ok(())
}

fn add(folder: &Path, job: Job, cases: &[(Batch, String)]) -> Result<u64, Problem> {
    // Runs that share a folder take turns, so that none loses what another has added.
    let turn = File::open(folder)?;
    // Where the file system has no locks, each file is still whole.
    turn.lock().ok();
    let path = file(folder, job);
    let (mut text, known) = read(&path, job)?;
    let mut known: HashSet<_> = (0..known.len()).map(|index| known.case_text(index)).collect();
    let before = known.len();
    if !text.ends_with('\n') {
        text.push('\n');
    }
    for (case, comment) in cases {
        let line = format!("{} # {comment}\n", case.case_text(0).join(" "));
        if text.len() + line.len() <= MOST_BYTES && known.insert(case.case_text(0)) {
            text += &line;
        }
    }
    if known.len() > before {
        let new = AtomicFile::create(&path)?;
        new.file().write_all(text.as_bytes())?;
        new.commit()?;
    }
    Ok((known.len() - before) as u64)
}
