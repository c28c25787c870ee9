//! A function in a shared library, called in a worker process so that its faults stay there.

mod link;
mod load;
mod mode;
mod widen;
mod worker;

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use allbits_float::{Batch, Format, Patterns};
use allbits_vectors::export::Container;

use super::{Failure, Implementation, Options, Outcomes, Session, Setup};
use crate::{Check, TargetInfo};
use link::{Link, Loss};
use mode::HostMode;
use widen::Widener;
use worker::{Call, MOST_CASES, Operand};
pub use worker::{WORKER_ARGUMENT, serve};

const C_FLOATS: [(Format, &str); 4] = [
    (Format::FP16, "_Float16"),
    (Format::BF16, "__bf16"),
    (Format::FP32, "float"),
    (Format::FP64, "double"),
];

/// The C types of a library function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the table describes each")]
pub enum Signature {
    #[default]
    Bits,
    Native,
    Float,
    Double,
}

impl Signature {
    /// Every signature, with its name and one line for help.
    pub const TABLE: [(Self, &str, &str); 4] = [
        (Self::Bits, "bits", "each pattern in the smallest unsigned integer that holds it"),
        (Self::Native, "native", "_Float16, __bf16, float, double and the integer types"),
        (Self::Float, "float", "native, with the operands widened to float"),
        (Self::Double, "double", "native, with the operands widened to double"),
    ];

    /// Its name.
    pub fn name(self) -> &'static str {
        Self::TABLE[self as usize].1
    }

    fn widens_to(self) -> Option<Format> {
        match self {
            Self::Bits | Self::Native => None,
            Self::Float => Some(Format::FP32),
            Self::Double => Some(Format::FP64),
        }
    }

    fn c_type(self, word: Format) -> String {
        match (self, word, C_FLOATS.iter().find(|(format, _)| *format == word)) {
            (Self::Bits, ..) => format!("uint{}_t", 8 * word.bytes()),
            (_, _, Some((_, name))) => (*name).to_owned(),
            (_, Format::Integer { bits, signed: true }, _) => format!("int{bits}_t"),
            (_, Format::Boolean, _) => "bool".to_owned(),
            _ => Self::Bits.c_type(word),
        }
    }

    fn operand(self, word: Format) -> Result<Operand, Failure> {
        let c_floats = C_FLOATS.map(|(format, _)| format);
        let is_float = match word {
            Format::Decimal => return Err(Failure::new("it cannot take decimal text: use exec:")),
            Format::Float(_) if self != Self::Bits && !c_floats.contains(&word) => {
                return Err(Failure::new(format!(
                    "C has no type for {word}: use --signature bits"
                )));
            }
            _ => self != Self::Bits && c_floats.contains(&word),
        };
        let is_signed = self != Self::Bits && matches!(word, Format::Integer { signed: true, .. });
        Ok(Operand { bytes: word.bytes(), is_float, is_signed })
    }
}

/// The target `lib:PATH:SYMBOL`.
pub struct Library {
    /// The library: a file, or a name for the system to look up.
    pub path: String,
    /// The function.
    pub symbol: String,
    /// The words of a command that calls [`serve`] if its next argument is [`WORKER_ARGUMENT`].
    pub worker: Vec<OsString>,
    /// How it is called.
    pub options: Options,
}

impl Implementation for Library {
    fn target(&self) -> TargetInfo {
        let Options { signature, batch, .. } = self.options;
        let form = if batch { "a batch function" } else { "a function" };
        let mode = HostMode::describe(self.options);
        TargetInfo {
            name: format!("lib:{}:{}", self.path, self.symbol),
            description: format!("{form} of the signature {}, {mode}", signature.name()),
            ..TargetInfo::default()
        }
    }

    fn invocation(&self) -> String {
        self.options.invocation(&self.target().name)
    }

    fn batch_cases(&self) -> usize {
        MOST_CASES
    }

    fn lone_cases(&self) -> usize {
        if self.options.batch { 256 } else { 0 }
    }

    fn threads(&self) -> super::Threads {
        super::Threads::UpTo(self.options.processes.unwrap_or(usize::MAX))
    }

    fn files(&self) -> Option<Vec<PathBuf>> {
        let libraries = super::named_files::of_library(&self.path);
        (!libraries.is_empty()).then(|| libraries.into_iter().map(|it| it.file).collect())
    }

    fn start(&self, setup: Setup) -> Result<Box<dyn Session + '_>, Failure> {
        let Options { signature, batch, flags, .. } = self.options;
        if setup.job.terms() > 0 {
            return Err(Failure::new("a function cannot take the operands of dot: use exec:"));
        }
        let word = setup.word(setup.job.format());
        let widener = signature.widens_to().filter(|&to| to != word);
        let widener = widener.map(|to| Widener::new(word, to)).transpose()?;
        let call = Call {
            path: self.path.clone(),
            symbol: self.symbol.clone(),
            arity: setup.job.arity(),
            operand: signature.operand(signature.widens_to().unwrap_or(word))?,
            result: signature.operand(setup.result_word())?,
            returns_truth: signature != Signature::Bits && setup.job.to() == Format::Boolean,
            batch,
            flags,
            mode: HostMode::new(self.options, setup.rules.round).map_err(Failure::new)?,
            environment: setup.environment(self.options, None),
            preloads: load::preloads(&self.path).map_err(Failure::new)?,
        };
        let link = self.link(&call)?;
        Ok(Box::new(Caller {
            library: self,
            call,
            link,
            widener,
            partial: Outcomes::new(setup.job.to()),
        }))
    }
}

impl Library {
    /// What to look at first if most results are wrong for no known cause.
    pub fn advice(&self, check: &Check, container: Container) -> Option<String> {
        check.invocation.as_ref().filter(|invocation| invocation.command == self.invocation())?;
        let Options { signature, batch, flags, .. } = self.options;
        let operand =
            signature.c_type(signature.widens_to().unwrap_or(container.word(check.format)));
        let (mut result, arity) =
            (signature.c_type(container.word(check.to)), check.as_job().arity());
        let mut parameters =
            vec![if batch { format!("const {operand} *") } else { operand }; arity];
        if batch {
            parameters.extend([format!("{result} *"), "size_t".to_owned()]);
            result = "void".to_owned();
        }
        parameters.extend(flags.then(|| "uint8_t *".to_owned()));
        Some(format!(
            "it was called as `{result} {}({})`, which --signature, --to and --batch change",
            self.symbol,
            parameters.join(", ")
        ))
    }

    fn link(&self, call: &Call) -> Result<Link, Failure> {
        Link::open(&self.worker, call, self.options.timeout).map_err(Failure::new)
    }

    /// The first case that fails in a new worker when it is alone, if halving the batch finds one.
    /// The outcomes of the halves that do not fail, which are those of the first cases, go to `partial`.
    fn bisect(
        &self,
        call: &Call,
        columns: &[Patterns],
        patience: Duration,
        partial: &mut Outcomes,
    ) -> Option<usize> {
        let mut half = partial.clone();
        let mut fails = |part: Range<usize>| {
            let cut = |column: &Patterns| {
                let mut cut = column.clone();
                cut.resize(0);
                cut.extend_from(column, part.clone());
                cut
            };
            let columns: Vec<_> = columns.iter().map(cut).collect();
            let mut link = self.link(call).ok()?;
            let has_failed = link.call(call, &columns, patience).is_err();
            if !has_failed {
                half.clear();
                link.collect(call, part.len(), &mut half);
                partial.extend_from(&half, 0..part.len());
            }
            Some(has_failed)
        };
        let mut suspects = 0..columns[0].len();
        while suspects.len() > 1 {
            let middle = suspects.start + suspects.len() / 2;
            let first = suspects.start..middle;
            suspects = if fails(first.clone())? { first } else { middle..suspects.end };
        }
        fails(suspects.clone())?.then_some(suspects.start)
    }
}

struct Caller<'a> {
    library: &'a Library,
    call: Call,
    link: Link,
    widener: Option<Widener>,
    /// What the function gave while the case of a failure was looked for.
    partial: Outcomes,
}

impl Session for Caller<'_> {
    fn run(&mut self, operands: &Batch, outcomes: &mut Outcomes) -> Result<(), Failure> {
        let Self { library, call, link, widener, partial } = self;
        let columns = widener.as_mut().map_or(operands.columns(), |wider| wider.widen(operands));
        let timeout = library.options.timeout;
        let Err(loss) = link.call(call, columns, timeout) else {
            link.collect(call, operands.len(), outcomes);
            return Ok(());
        };
        partial.clear();
        // A change of mode shows only at the end of a batch.
        let case = if call.batch || matches!(loss, Loss::Refused(_)) {
            // Halving takes up to 17 tries, which together wait about as long as the first did.
            let patience = if matches!(loss, Loss::Hang(_)) { timeout / 16 } else { timeout };
            library.bisect(call, columns, patience, partial)
        } else {
            Some(link.position())
        };
        Err(Failure { case, cause: loss.into() })
    }

    fn partial_outcomes(&mut self) -> Option<Outcomes> {
        Some(self.partial.clone())
    }
}
