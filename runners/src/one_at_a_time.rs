//! Asks a target that takes batches about some cases one at a time.
//!
//! A vectorised loop hands its last few elements to scalar code, which a long batch never reaches.

use allbits_float::digest::hash;
use allbits_float::{Batch, Inputs};

use crate::foreign::uneven_flags;
use crate::lineup::Fetch;
use crate::outcomes::Outcomes;
use crate::shard::SavedFailure;
use crate::tally::{Judge, Occasion, RIGHT, Rechecks};
use crate::{Cases, Error, OneAtATime, Probe};

/// The batch that the lone cases are compared with. It is longer than any vector loop's step.
const BATCH_CASES: u64 = 1024;

/// Asks about a sample of `inputs` in one batch, and about up to `lone_cases` of those one by one.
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
    cases.fill_with(|batch| spread(inputs, batch));
    let (cases, list) = (&*cases, Inputs::listed(cases.batch().clone()));
    let mut ask = |part: std::ops::Range<u64>| {
        let mut outcomes = Outcomes::new(probe.job.to());
        fetch(&list, part, &mut outcomes)?;
        if outcomes.flags.is_empty() == probe.flags {
            Err(uneven_flags(&probe.name))
        } else {
            Ok(outcomes)
        }
    };
    let mut judge = |Outcomes { results, flags }: &Outcomes| {
        rechecks.judge(Occasion::Sample, probe, cases, results, flags);
        rechecks.failures.iter().for_each(|failures| saved.save(&failures.example));
    };
    let in_batch = ask(0..list.count())?;
    judge(&in_batch);

    let (mut alone, length) = (in_batch.clone(), in_batch.results.len());
    let lone_cases = lone_cases.min(length);
    let asked = (0..lone_cases).map(|nth| nth * length / lone_cases).try_for_each(|index| {
        let own = ask(index as u64..index as u64 + 1)?;
        alone.results.set(index, own.results.get(0));
        alone.flags.get_mut(index).into_iter().zip(own.flags).for_each(|(old, new)| *old = new);
        Ok::<_, Error>(())
    });
    // A wrong result that came before an error still has to reach the checkpoint.
    if alone != in_batch {
        judge(&alone);
    }
    asked?;
    let sample = differences(probe, cases, [&in_batch, &alone]);
    Ok(Rechecks {
        one_at_a_time: Some(OneAtATime { cases: lone_cases as u64, ..sample }),
        ..rechecks
    })
}

/// Fills an empty batch with one case from each of up to [`BATCH_CASES`] equal parts of a set.
fn spread(inputs: &Inputs, batch: &mut Batch) {
    let parts = inputs.count().min(BATCH_CASES);
    let start =
        |part: u64| (u128::from(part) * u128::from(inputs.count()) / u128::from(parts)) as u64;
    for part in 0..parts {
        let index = start(part) + hash(part, 0) % (start(part + 1) - start(part));
        batch.push_from(&inputs.case(index), 0);
    }
}

/// Where the outcomes in a batch and alone differ.
fn differences(probe: &Probe, cases: &Cases, sides: [&Outcomes; 2]) -> OneAtATime {
    let (want, acceptance) = (cases.answers(probe.rules), probe.acceptance());
    let judges = sides.map(|side| {
        Judge::new(probe, cases, &want, &side.results, probe.flags.then_some(&side.flags))
    });
    let failures = judges.each_ref().map(Judge::failures);
    let mut sample = OneAtATime::default();
    for index in 0..want.len() {
        let results = sides.map(|side| acceptance.representative(side.results.get(index)));
        let flags = sides.map(|side| side.flags.get(index).copied().unwrap_or(0));
        if results[0] == results[1] && flags[0] == flags[1] {
            continue;
        }
        let fails = failures.iter().any(|symptoms| symptoms[index] != RIGHT);
        sample.differences += 1;
        if fails {
            sample.failures += 1;
            let words = results.into_iter().chain(flags.map(u64::from));
            sample.digest = sample.digest.wrapping_add(words.fold(index as u64, hash));
        }
        if sample.differences == 1 || (fails && sample.failures == 1) {
            [sample.in_batch, sample.alone] = judges.each_ref().map(|it| Some(it.example(index)));
        }
    }
    sample
}
