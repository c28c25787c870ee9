//! Results that were computed elsewhere: a table of them in input order, or lines with operands.

mod listing;
mod npy;
mod reader;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use allbits_float::digest::of_operands;
use allbits_float::{InputKind, Inputs, Op, group_digits};
use allbits_vectors::cases;

use super::options::column_options;
use super::trial::{Feed, Piece, Sink};
use super::{FloatMode, Lineup, Options, Setup, Threads, Trial, plan};
use crate::error::Problem;
use crate::report::quoted;
use crate::shard::Deal;
use crate::{Check, Error, Host, Plan, Report, Request, TargetInfo, Task, Verdict};
use listing::{Listing, keep_within};
use reader::{Input, PIECE_CASES, Reader, TABLE_ORDER};

/// How much of a pipe is kept, to go over it again in search of causes.
const MOST_KEPT_BYTES: usize = 96 << 20;
/// So many lines may be a selection of any set.
const FEW_LINES: u64 = 128;
/// Enough for the headings and the first case, however long their lines are.
const HEAD_BYTES: u64 = 1 << 20;

/// The target `file:PATH`.
pub struct ResultFile {
    /// The file, or `-` for stdin.
    pub path: String,
    /// How it is read.
    pub options: Options,
    /// How its numbers and columns are read, if it has lines.
    pub reading: cases::Reading,
}

impl ResultFile {
    /// What the report calls it.
    pub fn target(&self) -> TargetInfo {
        let description = "results that were computed elsewhere".to_owned();
        TargetInfo { name: format!("file:{}", self.path), description, ..TargetInfo::default() }
    }

    /// Holds the results to what the request states, which is one job in one rounding mode.
    pub fn audit(&self, request: &Request, host: &dyn Host) -> Result<Report, Error> {
        let mut task = self.task(request)?;
        let input = self.open_for(&mut task, request).map_err(|problem| self.error(problem))?;
        let probe = &task.probes[0].0;
        let recording = Recording {
            file: self,
            setup: Setup::of(probe, request),
            inputs: &task.inputs,
            unread: Mutex::new(Some(input)),
            first: OnceLock::new(),
            notes: OnceLock::new(),
            kept: Mutex::new((!self.is_regular()).then(Vec::new)),
        };
        let trial = Trial::new(probe, &recording, task.file.as_ref(), host)?;
        let is_own = request.ledger.has_next_piece();
        if !is_own {
            trial.skim()?;
        }
        let mut check = FloatMode::plain(|| trial.check(&request.ledger))?;
        let Reading { listed, is_whole, has_nan_operand, .. } =
            *recording.first.get().expect("it has been read");
        if let (Some(listed), false, true) = (listed, is_whole, is_own) {
            self.refuse_short(listed, has_nan_operand, &task.inputs, request, &check)?;
        }
        let mut invocation = self.options.invocation(&self.target().name);
        invocation += &column_options(&self.reading);
        if listed.is_none() {
            // Other inputs would change what a table means.
            invocation += &stated_inputs(request, &task.inputs);
        }
        check.invocation =
            Some(super::Invocation { command: invocation, narrows: listed.is_some() });
        let mut report = Report::new(self.target(), request, vec![check])?;
        report.notes.extend(recording.notes.get().into_iter().flatten().cloned());
        Ok(report)
    }

    /// What to look at first if most results are wrong for no known cause.
    pub fn advice(&self, check: &Check) -> Option<String> {
        let invocation = check.invocation.as_ref()?;
        let is_own = invocation.command.starts_with(&self.options.invocation(&self.target().name));
        let lines = "a field such as 4000 is read like the others, unless --values or --patterns is \
             given, or --values=result or --values=operands for one side alone";
        let table = match check.input_set.starts_with("sized2") {
            true => "a table of the narrowed --cases of allbits 0.1.0 needs --inputs edges1",
            false => TABLE_ORDER,
        };
        is_own.then(|| if invocation.narrows { lines } else { table }.to_owned())
    }

    fn open(&self) -> io::Result<Input> {
        Ok(if self.path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(&self.path)?) })
    }

    /// Opens it, and gives the task of a `dot` as many terms as the lines have.
    fn open_for(&self, task: &mut Task<()>, request: &Request) -> Result<Input, Problem> {
        let (mut input, mut head, probe) = (self.open()?, Vec::new(), &mut task.probes[0].0);
        if probe.job.op() != Op::Dot || task.file.is_some() {
            return Ok(input);
        }
        input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let (start, setup) = (Box::new(Cursor::new(head.clone())), Setup::of(probe, request));
        let reader = Reader::open(self, start, setup, task.inputs.clone())?;
        if let Some(job) = reader.job_of_lines() {
            (probe.job, task.inputs) = (job, Inputs::new(job, task.inputs.selection())?);
        }
        Ok(Box::new(Cursor::new(head).chain(input)))
    }

    fn task(&self, request: &Request) -> Result<Task<()>, Error> {
        let Plan { tasks, skipped } = plan(&self.target(), request)?;
        match (<[_; 1]>::try_from(tasks), &skipped[..]) {
            (Ok([task]), []) if task.probes.len() == 1 => Ok(task),
            (Err(tasks), [Check { reason: Some(reason), .. }]) if tasks.is_empty() => {
                Err(Error::NothingChecked(reason.clone()))
            }
            _ => Err(Error::Usage("a file holds one format, operation and rounding mode".into())),
        }
    }

    /// Lines may be any cases, unless a set was asked for, or they were on their way through one.
    fn refuse_short(
        &self,
        listed: Listing,
        has_nan_operand: bool,
        inputs: &Inputs,
        request: &Request,
        check: &Check,
    ) -> Result<(), Error> {
        let (held, cases) = (group_digits(listed.count), group_digits(inputs.count()));
        let is_asked = request.inputs.is_some() || request.vectors.is_some();
        let nans = match has_nan_operand {
            true => "; NaN operands all print alike, unless they are written as patterns",
            false => "",
        };
        if self.options.partial {
            Ok(())
        } else if is_asked && !listed.begins(inputs) {
            let hint = inputs.version_hint();
            Err(self.error(format!(
                "its {held} cases are not the {cases} that were asked for{hint}{nans}"
            )))
        } else if is_asked
            || (check.verdict != Verdict::Fail && listed.count > 1 && listed.begins(inputs))
        {
            let missing = inputs.case(listed.count).case_text(0).join(" ");
            Err(self.error(format!(
                "it ends before input {missing}, after {held} of {cases} cases; if that is meant, \
                 give the range with --a, or --partial"
            )))
        } else if check.verdict != Verdict::Fail && is_most_of(listed, inputs) {
            Err(self.error(format!(
                "its {held} cases are not each of the {cases} inputs once{nans}; if that is meant, \
                 give --partial"
            )))
        } else {
            Ok(())
        }
    }

    /// Its results as one side of a comparison, which takes them in the order of the inputs.
    pub(crate) fn lineup(&self, request: &Request) -> Result<Lineup<'_>, Error> {
        if self.is_pipe() {
            return Err(self.error("side by side it is read twice, so it cannot be a pipe"));
        }
        let (plan, container) =
            (Plan { tasks: vec![self.task(request)?], skipped: Vec::new() }, request.container);
        Ok(Lineup::new(self.target(), plan, move |probe, (), inputs| {
            let setup = Setup { job: probe.job, rules: probe.rules, container };
            let input = self.open().map_err(|error| self.error(error))?;
            let reader = Reader::open(self, input, setup, inputs.clone())
                .map_err(|problem| self.error(problem))?;
            let (mut reader, mut piece) = (reader, Piece::new(setup.job));
            Ok(Box::new(move |_, cases, outcomes| {
                reader
                    .read_cases(cases, &mut piece, &mut outcomes.results)
                    .map_err(|problem| self.error(problem))
            }))
        }))
    }

    /// Its path, unless it is a pipe, which each shard could have had other results from.
    pub(crate) fn files(&self) -> Result<Vec<PathBuf>, Error> {
        match self.is_pipe() {
            true => Err(self.error("a pipe cannot be split or resumed: save it to a file")),
            false => Ok(vec![self.path.clone().into()]),
        }
    }

    fn is_pipe(&self) -> bool {
        !self.is_regular() && (self.path == "-" || std::fs::exists(&self.path).unwrap_or(false))
    }

    fn error(&self, problem: impl Into<Problem>) -> Error {
        Error::Target { place: self.target().name, source: problem.into() }
    }

    /// Unlike a pipe, it can be opened again.
    fn is_regular(&self) -> bool {
        self.path != "-" && std::fs::metadata(&self.path).is_ok_and(|file| file.is_file())
    }
}

/// So many lines were meant to be all, and some were lost or repeated on their way.
fn is_most_of(listed: Listing, inputs: &Inputs) -> bool {
    inputs.kind() == InputKind::All && listed.count > (inputs.count() / 2).max(FEW_LINES)
}

fn stated_inputs(request: &Request, inputs: &Inputs) -> String {
    // A baseline may have chosen the version.
    let earlier =
        inputs.selection().kind.filter(|it| it.is_superseded() && request.vectors.is_none());
    let kind = earlier.or(request.inputs).map(|kind| format!(" {}", kind.options()));
    let operands = ["a", "b", "c"].iter().zip(&request.operands);
    let spans =
        operands.filter_map(|(name, span)| Some(format!(" --{name} {}", quoted(span.as_ref()?))));
    kind.into_iter().chain(spans).collect()
}

/// What one reading found.
#[derive(Clone, Copy, PartialEq)]
struct Reading {
    /// The cases of the lines, unless it is a table.
    listed: Option<Listing>,
    /// It has just the cases of the inputs.
    is_whole: bool,
    /// The digest of the operands of the lines.
    operands: u64,
    /// An operand was written as `nan`.
    has_nan_operand: bool,
}

struct Recording<'a> {
    file: &'a ResultFile,
    setup: Setup,
    inputs: &'a Inputs,
    /// The file as it was opened, until it is first played.
    unread: Mutex<Option<Input>>,
    first: OnceLock<Reading>,
    /// What the reader has to say about the lines.
    notes: OnceLock<Vec<String>>,
    /// The pieces of a pipe, for as long as they fit.
    kept: Mutex<Option<Vec<Piece>>>,
}

impl Feed for Recording<'_> {
    fn inputs(&self) -> &Inputs {
        self.inputs
    }

    fn listed(&self) -> Option<(u64, u64)> {
        let reading = self.first.get().filter(|reading| !reading.is_whole)?;
        reading.listed.map(|listed| (listed.count, reading.operands))
    }

    fn can_repeat(&self) -> bool {
        self.file.is_regular() || self.kept.lock().expect("no holder panics").is_some()
    }

    fn threads(&self) -> Threads {
        Threads::Caller
    }

    fn piece_cases(&self) -> u64 {
        PIECE_CASES as u64
    }

    fn play(&self, _: &Deal, sink: Sink) -> Result<(), Error> {
        let mut kept = self.kept.lock().expect("no holder panics");
        if let (Some(_), Some(pieces)) = (self.first.get(), &*kept) {
            return pieces.iter().try_for_each(|piece| sink(&mut piece.clone()));
        }
        let blame = |problem| self.file.error(problem);
        let input = self.unread.lock().expect("no holder panics").take();
        let input = input.map_or_else(|| self.file.open(), Ok).map_err(|it| self.file.error(it))?;
        let mut reader =
            Reader::open(self.file, input, self.setup, self.inputs.clone()).map_err(blame)?;
        let (mut piece, mut listed) = (Piece::new(self.setup.job), Listing::default());
        let is_narrowed = self.inputs.selection().spans.iter().any(Option::is_some);
        let (mut more, mut kept_bytes, mut operands) = (true, 0, 0_u64);
        while more {
            more = reader.read(&mut piece).map_err(blame)?;
            if !reader.is_table() {
                if is_narrowed {
                    keep_within(self.inputs.spans(), &mut piece);
                }
                piece.first = listed.count;
                listed.add(&piece.operands);
            }
            if piece.outcomes.results.is_empty() {
                continue;
            }
            operands = operands.wrapping_add(of_operands(piece.first, &piece.operands));
            kept_bytes += piece.bytes();
            kept.take_if(|_| kept_bytes > MOST_KEPT_BYTES);
            kept.iter_mut().for_each(|pieces| pieces.push(piece.clone()));
            sink(&mut piece)?;
        }
        self.notes.get_or_init(|| reader.notes());
        let listed = (!reader.is_table()).then_some(listed);
        if listed.is_some_and(|listed| listed.count == 0) {
            return Err(self.file.error("none of its lines has such operands"));
        }
        let is_set =
            |listed: Listing| listed.count == self.inputs.count() && listed.begins(self.inputs);
        let first = self.first.get_or_init(|| Reading {
            listed,
            operands,
            is_whole: listed.is_none_or(is_set),
            has_nan_operand: reader.has_nan_operand(),
        });
        if first.listed == listed { Ok(()) } else { Err(self.file.error("it changed meanwhile")) }
    }
}
