//! Puts a set of inputs to an implementation, and holds it to the form of its answers.

use std::ops::Range;

use allbits_float::{Batch, Format, Inputs, Patterns, group_digits};

use super::trial::{Feed, Piece, Sink, uneven_flags};
use super::{Failure, FloatMode, Implementation, Outcomes, Session, Setup, Threads};
use crate::Error;
use crate::lineup::Fetch;
use crate::shard::Deal;

const MOST_OPERANDS: usize = 3 << 20;
/// So that a slow target's small set is split too, and evenly.
const PIECES_FOR_A_SHARD: u64 = 8;

#[derive(Clone, Copy)]
pub(super) struct Asking<'a> {
    pub implementation: &'a dyn Implementation,
    pub setup: Setup,
    pub inputs: &'a Inputs,
    /// How many shards share them.
    pub shards: u64,
}

impl Feed for Asking<'_> {
    fn inputs(&self) -> &Inputs {
        self.inputs
    }

    fn threads(&self) -> Threads {
        self.implementation.threads()
    }

    fn piece_cases(&self) -> u64 {
        // A `dot` has dozens of operands.
        let most = MOST_OPERANDS / self.setup.job.arity();
        let liked = self.implementation.batch_cases().clamp(1, most) as u64;
        let fair = match self.shards {
            1 => liked,
            shards => self.inputs.count() / (PIECES_FOR_A_SHARD * shards),
        };
        // Pieces of whole batches leave the batches the same, however many shards there are.
        let batch = liked.min(Batch::LIMIT as u64);
        (fair.min(liked) / batch).max(1) * batch
    }

    fn on<'s>(&'s self, inputs: &'s Inputs) -> Option<Box<dyn Feed + 's>> {
        Some(Box::new(Asking { inputs, shards: 1, ..*self }))
    }

    fn lone_cases(&self) -> Result<Option<(usize, Fetch<'_>)>, Error> {
        match self.implementation.lone_cases() {
            0 => Ok(None),
            cases => Ok(Some((cases, fetch(self.implementation, self.setup)?))),
        }
    }

    fn play(&self, deal: &Deal, sink: Sink) -> Result<(), Error> {
        let (mut piece, mut asker) = (Piece::new(self.setup.job), None);
        while let Some(number) = deal.next() {
            piece.first = number * self.piece_cases();
            let asker = match &mut asker {
                Some(asker) => asker,
                None => asker.insert(Asker::start(self.implementation, self.setup)?),
            };
            let end = self.inputs.count().min(piece.first + self.piece_cases());
            let asked = asker.ask(self.inputs, piece.first..end, &mut piece.outcomes);
            // The results that came before an error are judged too, so that a checkpoint keeps a wrong one.
            let judged = if piece.outcomes.results.is_empty() { Ok(()) } else { sink(&mut piece) };
            asked.and(judged)?;
        }
        Ok(())
    }
}

/// Starts a session that can be asked about any number of cases at once.
pub(super) fn fetch(implementation: &dyn Implementation, setup: Setup) -> Result<Fetch<'_>, Error> {
    let mut asker = Asker::start(implementation, setup)?;
    let mut part = Outcomes::new(setup.job.to());
    Ok(Box::new(move |inputs, mut cases, outcomes| {
        outcomes.clear();
        while !cases.is_empty() {
            let end = cases.end.min(cases.start + implementation.batch_cases().max(1) as u64);
            let asked = asker.ask(inputs, cases.start..end, &mut part);
            if !outcomes.results.is_empty() && outcomes.flags.is_empty() != part.flags.is_empty() {
                return asked.and(Err(uneven_flags(&implementation.target().name)));
            }
            outcomes.extend_from(&part, 0..part.results.len());
            asked?;
            cases.start = end;
        }
        Ok(())
    }))
}

/// A session, with patterns in place of words and errors that name their input.
struct Asker<'a> {
    implementation: &'a dyn Implementation,
    session: Box<dyn Session + 'a>,
    setup: Setup,
    operands: Batch,
    part: Batch,
}

impl<'a> Asker<'a> {
    pub fn start(implementation: &'a dyn Implementation, setup: Setup) -> Result<Self, Error> {
        let session = implementation.start(setup).map_err(|failure| Error::Target {
            place: implementation.target().name,
            source: failure.cause,
        })?;
        let (operands, part) = (Batch::new(setup.job), Batch::new(setup.job));
        Ok(Self { implementation, session, setup, operands, part })
    }

    /// The outcomes of some cases of a set. After an error they are those of the first few, or of none.
    pub fn ask(
        &mut self,
        inputs: &Inputs,
        mut cases: Range<u64>,
        outcomes: &mut Outcomes,
    ) -> Result<(), Error> {
        self.operands.clear();
        while !cases.is_empty() {
            inputs.fill(cases.clone(), &mut self.part);
            self.operands.extend_from(&self.part, 0..self.part.len());
            cases.start += self.part.len() as u64;
        }
        self.setup.container.pack(&mut self.operands);
        let ran = self.run(outcomes).map_err(|failure| self.named(failure));
        if ran.is_err() {
            let none = || Outcomes::new(self.setup.job.to());
            *outcomes = self.session.partial_outcomes().unwrap_or_else(none);
        }
        unpack(self.setup, &mut outcomes.results);
        ran
    }

    fn run(&mut self, outcomes: &mut Outcomes) -> Result<(), Failure> {
        // Results of the batch before must not stand in for missing ones.
        outcomes.clear();
        FloatMode::plain(|| self.session.run(&self.operands, outcomes))?;
        let wanted = self.operands.len();
        let miscount = |given: usize, what| {
            let [given, wanted] = [given, wanted].map(|count| group_digits(count as u64));
            Err(Failure::new(format!("it gave {given} {what} for {wanted} cases")))
        };
        let is_wide = matches!(outcomes.results, Patterns::Wide(_));
        match (outcomes.results.len(), outcomes.flags.len()) {
            (given, _) if given != wanted => miscount(given, "results"),
            (_, given @ 1..) if given != wanted => miscount(given, "sets of flags"),
            _ if is_wide != (self.setup.job.to().bits() > 32) => {
                Err(Failure::new(format!("its results are not of {}", self.setup.job.to())))
            }
            _ => outcomes.check_flags().map_err(|(index, problem)| Failure::new(problem).at(index)),
        }
    }

    fn named(&self, failure: Failure) -> Error {
        let case = |index: usize| match self.setup.job.format() {
            Format::Decimal => self.operands.texts()[index].clone(),
            _ => {
                let words = self.setup.operand_words().zip(self.operands.case(index));
                words.map(|(word, bits)| word.hex(bits)).collect::<Vec<_>>().join(" ")
            }
        };
        let last = self.operands.len() - 1;
        let cases = match failure.case.filter(|&index| index <= last) {
            None if last > 0 => format!("the batch from {} to {}", case(0), case(last)),
            index => format!("input {}", case(index.unwrap_or(0))),
        };
        let place = format!("{}, {} on {cases}", self.implementation.target().name, self.setup.job);
        Error::Target { place, source: failure.cause }
    }
}

/// Turns words into patterns. Bits below a number's pattern go above it, where they make it wrong.
pub(super) fn unpack(setup: Setup, results: &mut Patterns) {
    let to = setup.job.to();
    if let (shift @ 1.., Some(layout)) = (setup.container.shift(to), to.layout()) {
        for word in results.narrow_mut() {
            let is_nan = layout.is_nan((*word >> shift).into());
            *word = if is_nan { *word >> shift } else { word.rotate_right(shift) };
        }
    }
}
