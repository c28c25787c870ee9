//! The exact kernels and the estimates against MPFR, and the rounder against a plain search.

use std::cell::RefCell;
use std::collections::HashMap;

use allbits_float::{
    Batch, Enclosure, Family, Format, Layout, Op, Reference, Rules, Solver, Source,
};
use allbits_gen::{Oracle, fastest};
use allbits_testkit::oracle::assert_matches_oracle;
use allbits_testkit::plain::Listed;
use arbitrary::Unstructured;

use crate::draw;

/// The plain search needs a list of the result format's values.
const MOST_LISTED_BITS: u32 = 20;

/// Takes a job, rules and cases from `bytes`.
pub fn check(bytes: &[u8]) {
    let bytes = &mut Unstructured::new(bytes);
    let Some(job) = draw::job(bytes) else { return };
    let (rules, source) = (draw::rules(bytes), fastest(job));
    let batch = draw::cases(bytes, job);
    let mut flushed = Batch::new(job);
    let seen = if rules.daz && batch.flush_into(&mut flushed) { &flushed } else { &batch };
    assert_matches_oracle(&*source, seen);
    check_rounding(&*source, rules, &batch, seen);
}

/// `seen` is the batch as DAZ leaves it.
fn check_rounding(source: &dyn Source, rules: Rules, batch: &Batch, seen: &Batch) {
    thread_local!(static LISTS: RefCell<HashMap<Layout, Listed>> = RefCell::default());
    let (job, mut solver) = (source.job(), Solver::new(source, rules));
    let answers = solver.solve(batch);
    let families = [Family::Arithmetic, Family::Function, Family::Neural];
    let only_rounds = families.contains(&job.op().row().family) && job.op() != Op::Rint;
    let is_listed = job.to().has_arithmetic() && job.to().bits() <= MOST_LISTED_BITS;
    let (Format::Float(layout), true) = (job.to(), only_rounds && is_listed) else { return };
    LISTS.with_borrow_mut(|lists| {
        let listed = lists.entry(layout).or_insert_with(|| Listed::new(layout));
        for index in 0..batch.len() {
            let Some(Enclosure { low, high }) = Oracle::new(job).enclose(seen, index) else {
                continue;
            };
            // Rounded to odd, a double rounds on as the exact value would.
            let odd = if low.to_bits() & 1 == 1 { low } else { high };
            // The flags of an infinity and the sign of a zero depend on where they came from.
            if odd.is_finite() && odd != 0.0 {
                let case = batch.case_text(index);
                assert_eq!(answers.get(index), listed.round(odd, rules), "{job} {case:?} {rules}");
            }
        }
    });
}
