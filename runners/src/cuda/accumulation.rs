//! Infers from a tensor core's results how it accumulates its products.

use allbits_float::{InputKind, Inputs, MatrixUnit, Profile, Round, Rules, group_digits};
use rayon::prelude::*;

use super::{CudaProbe, Device};
use crate::error::Error;

const CASES: u64 = 2048;
const BLOCK_TERMS: [usize; 5] = [1, 2, 4, 8, 16];
const KEPT_BITS: std::ops::RangeInclusive<i32> = 22..=30;
const ROUNDS: [Round; 4] = [Round::Rtz, Round::Rne, Round::Rdn, Round::Rup];

/// A sentence that names the model which reproduces most of the probe's results, and says how many.
pub(super) fn describe(device: &dyn Device, cuda_probe: &CudaProbe) -> Result<String, Error> {
    let job = cuda_probe.probe.job;
    let inputs = Inputs::new(job, InputKind::EDGES)?;
    let actual = device.results(&[cuda_probe], &inputs, 0..CASES)?.remove(0);
    let mut batches = Vec::new();
    inputs.for_each_batch(0..CASES, |first, batch| batches.push((first as usize, batch.clone())));

    let mut models = Vec::new();
    for block_terms in BLOCK_TERMS.into_iter().filter(|&terms| terms <= job.terms()) {
        for kept_bits in KEPT_BITS {
            models.extend(ROUNDS.map(|round| MatrixUnit { block_terms, kept_bits, round }));
        }
    }
    let agreement = |model: MatrixUnit| {
        let matches = batches.iter().map(|(first, batch)| {
            let predicted = model.answers(batch, Rules::of(Profile::Nvidia)).results;
            let agrees = |&index: &usize| predicted.get(index) == actual.get(first + index);
            (0..predicted.len()).filter(agrees).count() as u64
        });
        (matches.sum::<u64>(), model)
    };
    let best = models.into_par_iter().map(agreement).max_by_key(|(matches, _)| *matches);
    let (matches, model) = best.expect("there are models");
    let cases = group_digits(CASES);
    Ok(match matches {
        CASES => format!("{model}: that gives all {cases} results tried"),
        _ => format!("no model fits; {model} gives {} of {cases} results", group_digits(matches)),
    })
}
