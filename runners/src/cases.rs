//! One batch of cases with its right answers, shared by every probe of the job.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::ops::Range;

use allbits_float::simd::vectorised;
use allbits_float::{
    Answers, Batch, Coding, Format, Inputs, Job, Lane, Reference, Rounder, Rules, Source, Tininess,
    Value, Values, keep_unflushed, with_codes,
};
use allbits_vectors::VectorFile;

use crate::Error;

/// Operands and their values.
pub(crate) struct Valued {
    pub batch: Batch,
    pub values: Values,
    has_tiny: Cell<Option<bool>>,
}

/// The answers under one set of rules, which belong to this batch only if `current`.
struct Slot {
    rounder: Rounder,
    current: Cell<bool>,
    answers: RefCell<Answers>,
    next: OnceCell<Box<Slot>>,
}

/// Works out values once a batch, and answers once for each set of rules that gives different
/// ones. Make one for each thread.
pub struct Cases<'a> {
    source: &'a dyn Source,
    pub(crate) reference: Option<&'a dyn Reference>,
    first: u64,
    /// Whether the values are stored ones, which then stand wherever DAZ changes no operand.
    stored: bool,
    plain: RefCell<Valued>,
    flushed: RefCell<Valued>,
    daz_matters: Cell<Option<bool>>,
    slots: OnceCell<Box<Slot>>,
}

impl<'a> Cases<'a> {
    /// An empty batch of the source's job.
    pub fn new(source: &'a dyn Source, reference: Option<&'a dyn Reference>) -> Self {
        let job = source.job();
        let empty =
            || Valued { batch: Batch::new(job), values: Values::new(job), has_tiny: None.into() };
        Self {
            source,
            reference,
            first: 0,
            stored: false,
            plain: empty().into(),
            flushed: empty().into(),
            daz_matters: None.into(),
            slots: OnceCell::new(),
        }
    }

    /// Moves on to the first cases of `indices`, and returns which those are.
    pub fn fill(&mut self, inputs: &Inputs, indices: Range<u64>) -> Range<u64> {
        let taken = self.take(inputs, indices, false);
        let Valued { batch, values, .. } = self.plain.get_mut();
        self.source.evaluate(batch, values);
        taken
    }

    /// Like [`Cases::fill`], but with the values of a stored block that begins at case `start`.
    fn fill_stored(
        &mut self,
        inputs: &Inputs,
        indices: Range<u64>,
        (start, block): (u64, &Values),
    ) -> Range<u64> {
        let taken = self.take(inputs, indices, true);
        let values = &mut self.plain.get_mut().values;
        values.resize(0);
        values.extend_from(block, (taken.start - start) as usize..(taken.end - start) as usize);
        taken
    }

    /// [`Cases::fill`], or with a file [`Cases::fill_stored`] from the block that it reads if need be.
    pub(crate) fn fill_from(
        &mut self,
        inputs: &Inputs,
        indices: Range<u64>,
        file: Option<&VectorFile>,
        (held, block): &mut (Option<u64>, Values),
    ) -> Result<Range<u64>, Error> {
        let Some(file) = file else { return Ok(self.fill(inputs, indices)) };
        let number = indices.start / file.block_cases(0).end;
        if held.replace(number) != Some(number) {
            file.read_block(number, block)?;
        }
        let stored = file.block_cases(number);
        let wanted = indices.start..indices.end.min(stored.end);
        Ok(self.fill_stored(inputs, wanted, (stored.start, block)))
    }

    /// Like [`Cases::fill`], but from a list of any cases, whose first has the number `start`.
    pub fn fill_listed(&mut self, (start, list): (u64, &Batch), indices: Range<u64>) -> Range<u64> {
        let taken = indices.start..indices.end.min(indices.start + Batch::LIMIT as u64);
        let part = (taken.start - start) as usize..(taken.end - start) as usize;
        self.fill_with(|batch| batch.extend_from(list, part));
        self.first = taken.start;
        taken
    }

    /// Moves on to whatever cases `write` puts in an empty batch.
    pub(crate) fn fill_with(&mut self, write: impl FnOnce(&mut Batch)) {
        self.move_to(0, false);
        let Valued { batch, values, .. } = self.plain.get_mut();
        batch.clear();
        write(batch);
        self.source.evaluate(batch, values);
    }

    fn take(&mut self, inputs: &Inputs, indices: Range<u64>, stored: bool) -> Range<u64> {
        self.move_to(indices.start, stored);
        let batch = &mut self.plain.get_mut().batch;
        // The batches, and so the cases that a diagnosis samples, are the same however a set is cut.
        let border = (indices.start + 1).next_multiple_of(Batch::LIMIT as u64);
        inputs.fill(indices.start..indices.end.min(border), batch);
        self.first..self.first + batch.len() as u64
    }

    fn move_to(&mut self, first: u64, stored: bool) {
        (self.first, self.stored) = (first, stored);
        self.daz_matters.set(None);
        self.flushed.get_mut().has_tiny.set(None);
        std::iter::successors(self.slots.get(), |slot| slot.next.get())
            .for_each(|slot| slot.current.set(false));
        self.plain.get_mut().has_tiny.set(None);
    }

    /// The index of the first case in its input set.
    pub fn first(&self) -> u64 {
        self.first
    }

    /// The operands.
    pub fn batch(&self) -> Ref<'_, Batch> {
        Ref::map(self.plain.borrow(), |plain| &plain.batch)
    }

    /// The right answers under some rules.
    pub fn answers(&self, rules: Rules) -> Ref<'_, Answers> {
        let (rules, valued) = (self.telling(rules), self.valued(rules.daz));
        let slot = self.slot(rules);
        if !slot.current.replace(true) {
            slot.rounder.round(&valued.batch, &valued.values, &mut slot.answers.borrow_mut());
        }
        slot.answers.borrow()
    }

    /// The rules without what changes nothing in this batch.
    pub(crate) fn telling(&self, rules: Rules) -> Rules {
        let daz = rules.daz && self.daz_matters();
        let as_if_none_tiny = Rules { daz, ftz: false, tininess: Tininess::After, ..rules };
        let rules = Rules { daz, ..rules };
        if rules != as_if_none_tiny && self.valued(daz).has_tiny() {
            rules
        } else {
            as_if_none_tiny
        }
    }

    /// The operands and values with or without DAZ.
    pub(crate) fn valued(&self, daz: bool) -> Ref<'_, Valued> {
        if daz && self.daz_matters() { self.flushed.borrow() } else { self.plain.borrow() }
    }

    fn daz_matters(&self) -> bool {
        remembered(&self.daz_matters, || {
            let (plain, flushed) = (self.plain.borrow(), &mut *self.flushed.borrow_mut());
            let changed = plain.batch.flush_into(&mut flushed.batch);
            if changed {
                self.source.evaluate(&flushed.batch, &mut flushed.values);
            }
            if changed && self.stored {
                keep_unflushed(&plain.batch, &flushed.batch, &plain.values, &mut flushed.values);
            }
            changed
        })
    }

    /// The slots form a list that only grows, so that several can be borrowed at once.
    fn slot(&self, rules: Rules) -> &Slot {
        let job: Job = self.batch().job();
        let mut link = &self.slots;
        loop {
            let slot = link.get_or_init(|| {
                Box::new(Slot {
                    rounder: Rounder::new(job, rules),
                    current: false.into(),
                    answers: Answers::new(job.to()).into(),
                    next: OnceCell::new(),
                })
            });
            if slot.rounder.rules() == rules {
                return slot;
            }
            link = &slot.next;
        }
    }
}

impl Valued {
    /// Whether any value lies between zero and the smallest normal one.
    fn has_tiny(&self) -> bool {
        let to = self.batch.job().to();
        remembered(&self.has_tiny, || with_codes!(&self.values, codes => any_tiny(to, codes)))
    }
}

fn any_tiny<L: Lane>(to: Format, codes: &[L]) -> bool {
    let Some(layout) = to.layout() else { return false };
    let coding = Coding::<i128>::new(to);
    let normal = L::wrap(coding.encode(Value::of(to, layout.min_normal())));
    let mask = L::wrap(coding.signed(true, 0) - 1);
    vectorised(
        #[inline(always)]
        move || {
            // Zero wraps to the top.
            let below = |code: L| (code - L::ONE) & mask;
            codes.iter().fold(mask, |least, &code| least.min(below(code))) < below(normal)
        },
    )
}

fn remembered(memory: &Cell<Option<bool>>, find: impl FnOnce() -> bool) -> bool {
    let found = memory.get().unwrap_or_else(find);
    memory.set(Some(found));
    found
}
