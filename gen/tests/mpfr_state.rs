//! Answers on a thread whose MPFR state the calling program has changed.
//!
//! This is a program of its own, since a table for angles is made with MPFR once in a process.

#![expect(unsafe_code, reason = "rug cannot set MPFR's exponent range")]

use allbits_float::{Flags, InputKind, Inputs, Job, Op, Reference, Rules, Solver, Source};
use allbits_gen::{Oracle, fastest};
use allbits_testkit::job;
use allbits_testkit::oracle::values;
use gmp_mpfr_sys::mpfr::{self, exp_t};

/// The usual range for emulating fp16, and one that is wider than rug expects.
const RANGES: [[exp_t; 2]; 2] = [[-23, 16], [-(exp_t::MAX >> 1), exp_t::MAX >> 1]];

/// Runs `work` on a new thread with this range, and checks that it leaves the state as it was.
fn within<R: Send>([emin, emax]: [exp_t; 2], work: impl Fn() -> R + Sync) -> R {
    // SAFETY: The state is that of a new thread, which has no numbers of its own.
    let on_thread = || unsafe {
        assert_eq!([mpfr::set_emin(emin), mpfr::set_emax(emax)], [0, 0]);
        mpfr::set_default_prec(2);
        mpfr::set_default_rounding_mode(mpfr::rnd_t::RNDU);
        mpfr::set_overflow();
        let flags = mpfr::flags_save();
        let result = work();
        assert_eq!([mpfr::get_emin(), mpfr::get_emax()], [emin, emax]);
        assert_eq!((mpfr::flags_save(), mpfr::get_default_prec()), (flags, 2));
        result
    };
    std::thread::scope(|scope| scope.spawn(on_thread).join().unwrap())
}

#[test]
fn a_callers_exponent_range_changes_no_answer_and_is_left_as_it_was() {
    // 2^20 is exact, and sin(8192) is -0.956.
    for (name, operand, want) in [
        ("fp16 sin", 0x7000, (0xBBA6, Flags::INEXACT)),
        ("bf16 exp2", 0x41A0, (0x4980, Flags::NONE)),
    ] {
        let source = fastest(job(name));
        let answer =
            within(RANGES[0], || Solver::new(&*source, Rules::default()).answer(&[operand]));
        assert_eq!((answer.bits, answer.flags), want, "{name}");
    }

    let format = job("bf16 add").format();
    let jobs = Op::ALL.iter().filter_map(|&op| Job::new(format, op, None).ok());
    for job in jobs.chain([job("decimal convert bf16")]) {
        let oracle = Oracle::new(job);
        let fast = fastest(job);
        let inputs = Inputs::new(job, InputKind::EDGES).unwrap();
        let everything = || {
            let indices = (0..inputs.count()).step_by(inputs.count() as usize / 50);
            let each = indices.map(|index| inputs.case(index)).map(|case| {
                let codes = [&oracle as &dyn Source, &*fast].map(|source| values(source, &case));
                (codes, oracle.enclose(&case, 0), oracle.describe(&case, 0))
            });
            each.collect::<Vec<_>>()
        };
        let want = everything();
        for range in RANGES {
            assert!(within(range, everything) == want, "{job} within {range:?}");
        }
    }
}
