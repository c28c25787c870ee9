//! Asks a target that takes batches about some cases one at a time, and in batches of odd lengths.
//!
//! A vectorised loop hands its last few elements to other code, which an audit's batches never reach.

use std::ops::Range;

use allbits_float::digest::hash;
use allbits_float::{Batch, Flags, InputKind, Inputs, Selection, Size};

use crate::foreign::uneven_flags;
use crate::lineup::Fetch;
use crate::outcomes::Outcomes;
use crate::shard::SavedFailure;
use crate::tally::{Judge, Occasion, RIGHT, Rechecks};
use crate::{Cases, Error, Probe, ShortBatches};

/// The batch that the others are compared with. It is a multiple of any vector loop's step.
const LONG_BATCH: usize = 1024;
/// So many of its cases are special values and the like, which an even spread would miss.
const HARD_CASES: u64 = 128;
/// Each is one short of three times a power of two, so it leaves the longest remainder of such a step.
const ODD_LENGTHS: [usize; 8] = [383, 11, 47, 5, 23, 95, 191, 2];
/// A target that can afford so many lone cases can afford one more batch of an odd length.
const LONE_CASES_PER_BATCH: usize = 4;

/// Asks about a sample of `inputs` in one batch, and then about parts of it: `lone_cases` cases
/// one by one, and a few batches of odd lengths.
pub(crate) fn recheck(
    probe: &Probe,
    inputs: &Inputs,
    lone_cases: usize,
    fetch: &mut Fetch,
    cases: &mut Cases,
    saved: &SavedFailure,
) -> Result<Rechecks, Error> {
    let mut rechecks = Rechecks::default();
    if lone_cases == 0 || inputs.count() < 2 {
        return Ok(rechecks);
    }
    let list = Inputs::listed(sample(inputs)?);
    cases.fill(&list, 0..list.count());
    let (cases, length) = (&*cases, list.count() as usize);
    // The outcomes of a part are judged among others, which stand in for the rest of the sample.
    let mut ask = |part: &Range<usize>, others: &Outcomes| {
        let (mut own, mut all) = (Outcomes::new(probe.job.to()), others.clone());
        let fetched = fetch(&list, part.start as u64..part.end as u64, &mut own);
        if own.flags.is_empty() == probe.flags {
            return fetched.and(Err(uneven_flags(&probe.name)));
        }
        (0..own.results.len()).for_each(|at| all.results.set(part.start + at, own.results.get(at)));
        if probe.flags {
            all.flags[part.start..][..own.flags.len()].copy_from_slice(&own.flags);
        }
        if all != *others {
            rechecks.judge(Occasion::Sample, probe, cases, &all.results, &all.flags);
            saved.save_rechecks(&rechecks);
        }
        fetched.map(|()| all)
    };
    let long = ask(&(0..length), &right_outcomes(probe, cases))?;

    let lone = (0..lone_cases.min(length)).map(|index| index..index + 1);
    let odd = ODD_LENGTHS.into_iter().take(lone_cases / LONE_CASES_PER_BATCH);
    let odd = odd.filter(|&odd| odd < length).map(|odd| length - odd..length);
    let mut found = ShortBatches::default();
    for part in lone.chain(odd) {
        let short = ask(&part, &long)?;
        found.cases += part.len() as u64;
        if short != long {
            add_differences(&mut found, probe, cases, [&long, &short], part);
        }
    }
    Ok(Rechecks { short_batches: Some(found), ..rechecks })
}

fn right_outcomes(probe: &Probe, cases: &Cases) -> Outcomes {
    let want = cases.answers(probe.rules);
    let flags = want.marks.iter().filter(|_| probe.flags).map(|mark| mark & Flags::ALL.0);
    Outcomes { results: want.results.clone(), flags: flags.collect() }
}

/// Up to [`LONG_BATCH`] cases within the ranges of a set, of which any first few are a fair mix.
fn sample(inputs: &Inputs) -> Result<Batch, Error> {
    let (job, parts) = (inputs.job(), inputs.count().min(LONG_BATCH as u64));
    let start =
        |part: u64| (u128::from(part) * u128::from(inputs.count()) / u128::from(parts)) as u64;
    let pick = |part: u64| start(part) + hash(part, 0) % (start(part + 1) - start(part));
    let mut spread: Vec<_> = (0..parts).map(pick).collect();
    spread.sort_by_key(|&index| hash(index, 1));

    let mut hard = Batch::new(job);
    if inputs.count() > parts {
        let kind = Some(InputKind::Sized(Size::new(HARD_CASES, Size::DEFAULT_SEED)));
        let set = Inputs::new(job, Selection { kind, ..inputs.selection() })?;
        set.for_each_batch(0..set.count(), |_, batch| hard.extend_from(batch, 0..batch.len()));
    }
    let mut sample = Batch::new(job);
    for (place, index) in spread.into_iter().enumerate() {
        match place % 2 == 0 && place / 2 < hard.len() {
            true => sample.push_from(&hard, place / 2),
            false => sample.push_from(&inputs.case(index), 0),
        }
    }
    Ok(sample)
}

/// Counts the cases of one short batch whose outcomes are not those in the long one.
fn add_differences(
    found: &mut ShortBatches,
    probe: &Probe,
    cases: &Cases,
    sides: [&Outcomes; 2],
    part: Range<usize>,
) {
    let (want, acceptance) = (cases.answers(probe.rules), probe.acceptance());
    let judges = sides.map(|side| {
        Judge::new(probe, cases, &want, &side.results, probe.flags.then_some(&side.flags))
    });
    let failures = judges.each_ref().map(Judge::failures);
    for index in part.clone() {
        let results = sides.map(|side| acceptance.representative(side.results.get(index)));
        let flags = sides.map(|side| side.flags.get(index).copied().unwrap_or(0));
        if results[0] == results[1] && flags[0] == flags[1] {
            continue;
        }
        let fails = failures.iter().any(|symptoms| symptoms[index] != RIGHT);
        found.differences += 1;
        if fails {
            found.failures += 1;
            let words = results.into_iter().chain(flags.map(u64::from)).chain([part.len() as u64]);
            found.digest = found.digest.wrapping_add(words.fold(index as u64, hash));
        }
        if found.differences == 1 || (fails && found.failures == 1) {
            [found.long, found.short] = judges.each_ref().map(|it| Some(it.example(index)));
            found.length = part.len() as u64;
        }
    }
}
