//! The scalar and the batch form of the acceptance rule.

use allbits_float::{
    Acceptance, Draws, Exact, Flags, Format, InputKind, Inputs, Latitude, NanMatch, Op, Rules,
    Seeded, Solver,
};

use crate::{conversion, job};

#[test]
fn both_forms_give_the_same_verdicts() {
    let mut draws = Seeded::new(1);
    let mut seen = [0; 4];
    let ops = [Op::Fma, Op::Fmax, Op::MinimumNumber, Op::Hypot, Op::Neg, Op::Lt];
    let formats = ["fp16", "e5m2", "e4m3fnuz", "e2m1fn"].map(|name| name.parse().unwrap());
    let jobs = formats.into_iter().flat_map(|format| ops.map(|op| job(format, op)));
    let conversions =
        [Format::I32, Format::U64, Format::FP64].map(|to| conversion(Format::FP16, to));
    for job in jobs.chain(conversions) {
        let source = Exact::new(job).unwrap();
        let inputs = Inputs::new(job, InputKind::EDGES).unwrap();
        inputs.for_each_batch(0..inputs.count().min(1 << 15), |_, batch| {
            let nans = draws.pick(&[NanMatch::Any, NanMatch::Quiet, NanMatch::Bits]);
            let mut coin = || draws.below(2) == 0;
            let rules = Rules { daz: coin(), saturate: coin(), ..Rules::default() };
            let latitude = Latitude {
                nans,
                open_results: coin(),
                optional_invalid: coin(),
                extreme_integers: coin(),
                signalling_operands: coin(),
                c_min_max: coin(),
            };
            let acceptance = Acceptance::new(job, rules, latitude);
            let want = Solver::new(&source, rules).solve(batch).clone();
            let mut results = want.results.clone();
            let mut flags = Vec::new();
            for index in 0..want.len() {
                let flipped = results.get(index) ^ 1 << draws.below(job.to().bits().into());
                results.set(index, draws.pick(&[results.get(index), flipped, job.to().mask(), 0]));
                flags.push(want.get(index).flags.0 ^ draws.pick(&[0, 0, 0x01, 0x10]));
            }
            let verdicts = acceptance.check_all(batch, &want, &results, Some(&flags));
            for (index, &verdict) in verdicts.iter().enumerate() {
                let right = want.get(index);
                let flags = Some(Flags(flags[index]));
                let alone = acceptance.check(batch, index, right, results.get(index), flags);
                assert_eq!(alone, verdict, "{job} {:?} {latitude:?}", batch.case_text(index));
                assert_eq!(acceptance.check(batch, index, right, right.bits, Some(right.flags)), 0);
                seen[usize::from(verdict)] += 1;
            }
        });
    }
    assert!(seen.iter().all(|&count| count > 1000), "{seen:?}");
}
