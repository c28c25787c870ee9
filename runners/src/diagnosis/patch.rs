//! The faults that act on results after they are rounded.

use std::hint::select_unpredictable as pick;

use allbits_float::simd::vectorised;
use allbits_float::{Answers, Flags, Format, Layout, Rules, Value, ValueCodec, with_patterns};

use super::hypothesis::Fault;
use crate::engine::ExpectedBatch;

/// Applies a fault to rounded answers. A fault that acts before rounding leaves them unchanged.
pub(super) fn patch(fault: Fault, expected: &ExpectedBatch, rules: Rules, answers: &mut Answers) {
    if let Fault::NeverRaises(flags) = fault {
        return answers.marks.iter_mut().for_each(|mark| *mark &= !flags.0);
    }
    let Some(to) = expected.batch().job().to().layout() else { return };
    let evaluated = expected.evaluated(rules.daz);
    let codec = ValueCodec::<i128>::new(Format::Float(to));
    let [sign, largest] = [to.sign_bit(), to.max_finite()];
    let magnitude = move |bits: u64| bits & to.magnitude_mask();
    let raised = |mark: u8, flags: Flags| mark & flags.0 != 0;
    let overflowed =
        move |bits: u64| to.infinity().map_or(to.nan().unwrap_or(0), |top| bits & sign | top);
    let overflow = Flags::OVERFLOW.with(Flags::INEXACT).0;
    let code = |index| evaluated.values.get(index);
    let code_magnitude = |index| code(index) & (codec.signed(true, 0) - 1);
    match fault {
        Fault::FlushRounded => {
            let zero_sign = if to.is_nan(sign) { 0 } else { sign };
            rewrite(
                answers,
                |bits, _| to.is_subnormal(bits),
                |_, bits, _| (bits & zero_sign, rules.profile.row().flush_flags.0),
            );
        }
        Fault::ClampsOverflow => rewrite(
            answers,
            |_, mark| raised(mark, Flags::OVERFLOW),
            |index, _, mark| (pick(code(index) == code_magnitude(index), 0, sign) | largest, mark),
        ),
        Fault::OverflowsToInfinity => rewrite(
            answers,
            |bits, mark| raised(mark, Flags::OVERFLOW) & (magnitude(bits) == largest),
            |_, bits, mark| (overflowed(bits), mark),
        ),
        Fault::OverflowsPastLargest => {
            let finite = codec.encode(Value::of(Format::Float(to), largest));
            rewrite(
                answers,
                |bits, _| magnitude(bits) == largest,
                |index, bits, mark| {
                    pick(code_magnitude(index) > finite, (overflowed(bits), overflow), (bits, mark))
                },
            );
        }
        Fault::OverflowsFrom(threshold) => rewrite(
            answers,
            |bits, _| (threshold..=largest).contains(&magnitude(bits)),
            |_, bits, _| (overflowed(bits), overflow),
        ),
        Fault::NanBecomes(pattern, signed) => {
            let a_sign = evaluated.batch.job().format().layout().map_or(0, Layout::sign_bit);
            rewrite(
                answers,
                |bits, mark| to.is_nan(bits) & !raised(mark, Flags::OVERFLOW),
                |index, _, mark| {
                    let negative = signed && evaluated.batch.columns()[0].get(index) & a_sign != 0;
                    (pattern | pick(negative, sign, 0), mark)
                },
            );
        }
        Fault::PositiveZero { exact, inexact } if !to.is_nan(sign) => {
            let applies =
                |mark| pick(raised(mark, Flags::INEXACT.with(Flags::UNDERFLOW)), inexact, exact);
            rewrite(answers, |bits, mark| (bits == sign) & applies(mark), |_, _, mark| (0, mark));
        }
        Fault::CancelsWrongly if !to.is_nan(sign) => rewrite(
            answers,
            |bits, _| magnitude(bits) == 0,
            |index, bits, mark| (bits ^ pick(code(index) == codec.cancelled(), sign, 0), mark),
        ),
        Fault::UnderflowsExactly => rewrite(
            answers,
            |bits, _| to.is_subnormal(bits),
            |_, bits, mark| (bits, mark | Flags::UNDERFLOW.0),
        ),
        _ => {}
    }
}

/// Changes each result and its flags if it `is_affected`. A quick scan skips most batches.
fn rewrite(
    answers: &mut Answers,
    is_affected: impl Fn(u64, u8) -> bool,
    change: impl Fn(usize, u64, u8) -> (u64, u8),
) {
    fn any<P: Copy + Into<u64>>(bits: &[P], marks: &[u8], test: impl Fn(u64, u8) -> bool) -> bool {
        let cases = bits.iter().zip(marks);
        vectorised(
            #[inline(always)]
            || cases.fold(false, |any, (&bits, &mark)| any | test(bits.into(), mark)),
        )
    }
    if !with_patterns!(&answers.results, results => any(results, &answers.marks, &is_affected)) {
        return;
    }
    for (index, mark) in answers.marks.iter_mut().enumerate() {
        if is_affected(answers.results.get(index), *mark) {
            let bits;
            (bits, *mark) = change(index, answers.results.get(index), *mark);
            answers.results.set(index, bits);
        }
    }
}
