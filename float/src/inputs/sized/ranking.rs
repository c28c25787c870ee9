//! Brings the cases that show something new to the front.

use rustc_hash::FxHashSet;

use crate::{Batch, Classes, Classifier, Exact, OperandClass, Rules, Source};

/// First a case for each corner, then one for each mix of corners with either sign and for each
/// combination of operand classes, then the rest. Within those the order stays.
pub(super) fn ranked(cases: &Batch) -> Batch {
    let (mut corners, mut mixes, mut operands) = (0, FxHashSet::default(), FxHashSet::default());
    // With their signs, the combinations of three operands would crowd out all else.
    let is_signed = cases.job().arity() < 3;
    let rank = |classes: &Classes| {
        let has_new_corner = classes.corners & !corners != 0;
        corners |= classes.corners;
        let crossed = OperandClass::uncrossed(classes.operands, 3);
        let crossed = crossed.map(|class| if is_signed { class } else { class.positive() });
        let is_new = mixes.insert((classes.corners, classes.negative))
            | operands.insert(OperandClass::crossed(crossed));
        if has_new_corner { 0 } else { 2 - u8::from(is_new) }
    };
    let ranks: Vec<u8> = classes(cases).iter().map(rank).collect();
    let mut ranked = Batch::new(cases.job());
    for rank in 0..3 {
        for index in (0..cases.len()).filter(|&index| ranks[index] == rank) {
            ranked.push_from(cases, index);
        }
    }
    ranked
}

/// A set must not depend on MPFR, so without an exact path only the operands count.
fn classes(cases: &Batch) -> Vec<Classes> {
    let Some(exact) = Exact::new(cases.job()) else {
        let of =
            |index| Classes { operands: OperandClass::of_case(cases, index), ..Classes::default() };
        return (0..cases.len()).map(of).collect();
    };
    let finer = Classifier::finer_job(cases.job()).and_then(Exact::new);
    let finer = finer.as_ref().map(|finer| finer as &dyn Source);
    Classifier::new(&exact, finer, Rules::default()).classify(cases)
}
