//! The fuzzer's generator gives the kind of result that it says.

use allbits_float::{
    Batch, Draws, Exact, Flags, Format, HardCases, Job, Kind, Op, Round, Rules, Seeded, Solver,
};
use arbitrary::Unstructured;

pub fn every_job() -> impl Iterator<Item = Job> {
    let formats = || {
        let extremes = [(2, 1), (2, 23), (8, 1)].map(|(e, m)| Format::ieee(e, m));
        Format::TABLE.iter().map(|row| row.format).chain(extremes)
    };
    let pairs = formats().flat_map(move |from| formats().map(move |to| (from, to)));
    let jobs =
        pairs.flat_map(|(from, to)| Op::ALL.iter().map(move |&op| Job::new(from, op, Some(to))));
    jobs.flatten()
        .filter(|job| job.op() <= Op::Rint || job.format() == job.to() || job.op() >= Op::Hypot)
}

#[test]
fn every_job_gets_valid_cases_from_a_seed_and_from_bytes() {
    let mut draws = Seeded::new(1);
    for job in every_job() {
        let hard = HardCases::new(job);
        let mut batch = Batch::new(job);
        hard.kinds().iter().for_each(|&kind| hard.extend(&mut batch, kind, 8, &mut draws));
        // The bytes run out on the way.
        let bytes: Vec<u8> = (0..60).map(|_| draws.bits(8) as u8).collect();
        let mut bytes = Unstructured::new(&bytes);
        (0..8).for_each(|_| assert!(hard.kinds().contains(&hard.push(&mut batch, &mut bytes))));
        assert_eq!(batch.len(), 8 * hard.kinds().len() + 8);
        for (column, format) in batch.columns().iter().zip(job.operand_formats()) {
            assert!((0..batch.len()).all(|index| column.get(index) <= format.mask()), "{job}");
        }
        assert!(batch.texts().iter().all(|text| text.parse::<f64>().is_ok()), "{job}");
    }
}

/// What a kind means, in terms of the results in several rounding modes.
fn is_of(kind: Kind, job: Job, case: &[u64], solvers: &mut [Solver; 3]) -> bool {
    let [away, toward, cut] = solvers.each_mut().map(|solver| solver.answer(case));
    let (from, to) = (job.format().layout(), job.to().layout().unwrap());
    let size = cut.bits & to.magnitude_mask();
    let is_tie = away.bits != toward.bits;
    let is_inexact = cut.flags.contains(Flags::INEXACT);
    match kind {
        Kind::Tie => is_tie,
        Kind::Sticky => is_inexact && !is_tie,
        Kind::Exact => !is_inexact,
        Kind::Carry => is_tie && size & to.fraction_mask() == to.fraction_mask(),
        Kind::Cancellation => {
            let last = case[case.len() - 1] & to.magnitude_mask();
            size == 0 || size + 8 * to.min_normal() < last
        }
        Kind::Subnormal => to.is_subnormal(size),
        Kind::Underflow => size <= 1 || size.abs_diff(to.min_normal()) <= 1,
        Kind::Overflow => size == to.max_finite() && !toward.flags.contains(Flags::OVERFLOW),
        Kind::Nan => case.iter().any(|&bits| from.unwrap().is_signalling(bits)),
        Kind::Special => case.iter().any(|&bits| Some(bits) == from.unwrap().infinity()),
        Kind::Shapes => case[0].count_ones() + 2 < case[0].trailing_zeros(),
        Kind::Edges | Kind::Uniform => is_inexact,
    }
}

#[test]
fn the_manual_has_each_kind() {
    let page = include_str!("../../../docs/fuzzing.md");
    for kind in Kind::ALL {
        assert!(page.contains(&format!("| `{kind}` | {} |", kind.row().summary)), "{kind}");
    }
}

#[test]
fn relatives_are_the_negated_cases_and_their_neighbours() {
    let job = Job::new(Format::FP64, Op::Convert, Some(Format::FP16)).unwrap();
    let mut batch = Batch::new(job);
    HardCases::new(job).extend_with_relatives(&mut batch, Kind::Tie, 70, &mut Seeded::new(1));
    let [tie, negated, above, below] = [3, 19, 35, 51].map(|index| batch.case(index)[0]);
    assert_eq!(
        [negated, above, below, 70],
        [tie ^ 1 << 63, tie + 1, negated - 1, batch.len() as u64]
    );
}

#[test]
fn each_kind_hits_what_it_aims_at() {
    let jobs = [
        (Format::FP32, Op::Fma, Format::FP32),
        (Format::TF32, Op::Mul, Format::TF32),
        (Format::EF32, Op::Sub, Format::EF32),
        (Format::FP64, Op::Convert, Format::BF16),
        (Format::I64, Op::Convert, Format::FP32),
    ];
    let mut seen = Vec::new();
    for (from, op, to) in jobs {
        let job = Job::new(from, op, Some(to)).unwrap();
        let hard = HardCases::new(job);
        let exact = Exact::new(job).unwrap();
        let mut solvers = [Round::Rna, Round::Rnz, Round::Rtz]
            .map(|round| Solver::new(&exact, Rules::default().rounding(round)));
        for &kind in hard.kinds().iter().filter(|&&kind| from != Format::I64 || kind < Kind::Nan) {
            let mut batch = Batch::new(job);
            hard.extend(&mut batch, kind, 1000, &mut Seeded::new(2));
            let hits =
                (0..1000).filter(|&index| is_of(kind, job, &batch.case(index), &mut solvers));
            let least = match kind {
                Kind::Carry | Kind::Special | Kind::Shapes => 30,
                Kind::Exact | Kind::Cancellation | Kind::Overflow | Kind::Nan => 200,
                _ => 500,
            };
            let hits = hits.count();
            assert!(hits >= least, "{job}: {hits} of {kind}");
            seen.push(kind);
        }
    }
    assert!(Kind::ALL.iter().all(|kind| seen.contains(kind)));
}
