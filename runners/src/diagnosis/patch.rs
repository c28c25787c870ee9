//! The faults that act on results after they are rounded.

use std::hint::select_unpredictable as pick;

use allbits_float::simd::vectorised;
use allbits_float::{Answers, Coding, Flags, Format, Layout, Rules, Value, with_patterns};

use super::hypothesis::Fault;
use crate::Cases;

/// Leaves the answers alone if the fault is of another sort.
pub(super) fn patch(fault: Fault, cases: &Cases, rules: Rules, to: Layout, answers: &mut Answers) {
    let (valued, format) = (cases.valued(rules.daz), Format::Float(to));
    let (sign, largest, coding) = (to.sign_bit(), to.max_finite(), Coding::<i128>::new(format));
    let size = move |bits: u64| bits & to.magnitude_mask();
    let raised = |mark: u8, flags: Flags| mark & flags.0 != 0;
    let overflowed =
        move |bits: u64| to.infinity().map_or(to.nan().unwrap_or(0), |top| bits & sign | top);
    let overflow = Flags::OVERFLOW.with(Flags::INEXACT).0;
    let code = |index| valued.values.get(index);
    let code_size = |index| code(index) & (coding.signed(true, 0) - 1);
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
            |index, _, mark| (pick(code(index) == code_size(index), 0, sign) | largest, mark),
        ),
        Fault::OverflowsToInfinity => rewrite(
            answers,
            |bits, mark| raised(mark, Flags::OVERFLOW) & (size(bits) == largest),
            |_, bits, mark| (overflowed(bits), mark),
        ),
        Fault::OverflowsPastLargest => {
            let finite = coding.encode(Value::of(format, largest));
            rewrite(
                answers,
                |bits, _| size(bits) == largest,
                |index, bits, mark| {
                    pick(code_size(index) > finite, (overflowed(bits), overflow), (bits, mark))
                },
            );
        }
        Fault::OverflowsFrom(least) => rewrite(
            answers,
            |bits, _| (least..=largest).contains(&size(bits)),
            |_, bits, _| (overflowed(bits), overflow),
        ),
        Fault::NanBecomes(pattern, signed) => {
            let a_sign = valued.batch.job().format().layout().map_or(0, Layout::sign_bit);
            rewrite(
                answers,
                |bits, mark| to.is_nan(bits) & !raised(mark, Flags::OVERFLOW),
                |index, _, mark| {
                    let negative = signed && valued.batch.columns()[0].get(index) & a_sign != 0;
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
            |bits, _| size(bits) == 0,
            |index, bits, mark| (bits ^ pick(code(index) == coding.cancelled(), sign, 0), mark),
        ),
        Fault::UnderflowsExactly => rewrite(
            answers,
            |bits, _| to.is_subnormal(bits),
            |_, bits, mark| (bits, mark | Flags::UNDERFLOW.0),
        ),
        _ => {}
    }
}

/// Changes the results and marks that a test picks, which in most batches is none.
fn rewrite(
    answers: &mut Answers,
    test: impl Fn(u64, u8) -> bool,
    change: impl Fn(usize, u64, u8) -> (u64, u8),
) {
    fn any<P: Copy + Into<u64>>(
        results: &[P],
        marks: &[u8],
        test: impl Fn(u64, u8) -> bool,
    ) -> bool {
        let cases = results.iter().zip(marks);
        vectorised(
            #[inline(always)]
            || cases.fold(false, |any, (&bits, &mark)| any | test(bits.into(), mark)),
        )
    }
    if !with_patterns!(&answers.results, results => any(results, &answers.marks, &test)) {
        return;
    }
    for (index, mark) in answers.marks.iter_mut().enumerate() {
        if test(answers.results.get(index), *mark) {
            let bits;
            (bits, *mark) = change(index, answers.results.get(index), *mark);
            answers.results.set(index, bits);
        }
    }
}
