//! Answers under a floating-point state that a host program has changed.

use std::arch::asm;
use std::hint::black_box;

use allbits_float::{Format, Op, Reference, Rules, Solver, Source};
use allbits_gen::{Oracle, fastest};
use allbits_testkit::oracle::values;

use crate::samples::samples;
use crate::support::jobs;

const DEFAULT: u32 = 0x1F80;
const FTZ_AND_DAZ: u32 = 0x8040;
const DOWN: u32 = 0x2000;
const UP: u32 = 0x4000;

#[expect(unsafe_code, reason = "only an instruction can change MXCSR")]
fn under<R>(state: u32, work: &dyn Fn() -> R) -> R {
    // SAFETY: the reserved bits are clear and every exception stays masked. Rust promises nothing
    // for compiled code in such a state, which is why this test looks at what it really does.
    let set = |state: u32| unsafe { asm!("ldmxcsr [{}]", in(reg) &state) };
    set(DEFAULT | state);
    let result = black_box(black_box(work)());
    set(DEFAULT);
    result
}

const STATES: [u32; 4] = [FTZ_AND_DAZ, DOWN, UP, DOWN | UP | FTZ_AND_DAZ];

#[test]
fn the_states_take_effect() {
    let probe = || {
        let tenth = |sign: f64| black_box(sign) / black_box(10.0);
        [tenth(1.0), tenth(-1.0), black_box(f64::MIN_POSITIVE) / black_box(3.0)].map(f64::to_bits)
    };
    assert!(STATES.iter().all(|&state| under(state, &probe) != probe()));
}

#[test]
fn mxcsr_changes_no_answer() {
    let formats = [Format::FP16, Format::BF16, Format::ieee(8, 13), Format::FP32];
    let ends =
        [Format::BF16, Format::FP32, Format::FP64, Format::I32, Format::U64, Format::Decimal];
    let results = [None, Some(Format::ieee(8, 18))];
    for job in
        [jobs(&formats, Op::ALL, &results), jobs(&ends, &[Op::Convert], &ends.map(Some))].concat()
    {
        let oracle = Oracle::new(job);
        let fast = fastest(job);
        for batch in samples(job, 1, 40) {
            let everything = || {
                let answers = Solver::new(&*fast, Rules::default()).solve(&batch).clone();
                let ends =
                    oracle.enclose(&batch, 0).map(|ends| [ends.low, ends.high].map(f64::to_bits));
                (
                    [&oracle as &dyn Source, &*fast].map(|source| values(source, &batch)),
                    answers,
                    ends,
                )
            };
            let want = everything();
            for state in STATES {
                assert!(under(state, &everything) == want, "{job} under MXCSR bits {state:04X}");
            }
        }
    }
}
