//! The CPU target can fail: it is held to answers in which one case has been changed.

use allbits_float::{Batch, Exact, Format, Job, Op, Reference, Source, Values};
use allbits_runners::cpu::Cpu;
use allbits_runners::{Cause, Check, Error, Host, Request, audit};

/// Adds `step` quarters of an ulp to the value of one case.
#[derive(Clone, Copy)]
struct Planted {
    job: Job,
    operands: [u64; 2],
    step: i128,
}

impl Source for Planted {
    fn job(&self) -> Job {
        self.job
    }

    fn evaluate(&self, batch: &Batch, values: &mut Values) {
        Exact::new(self.job).unwrap().evaluate(batch, values);
        for index in (0..batch.len()).filter(|&index| batch.case(index) == self.operands) {
            values.set(index, values.get(index) + self.step);
        }
    }
}

impl Host for Planted {
    fn source(&self, _: Job) -> Result<Box<dyn Source>, Error> {
        Ok(Box::new(*self))
    }

    fn reference(&self, _: Job) -> Option<Box<dyn Reference>> {
        None
    }
}

fn checks(op: Op, to: Format, operands: [u64; 2], step: i128) -> Vec<Check> {
    let request = Request {
        formats: vec![Format::BF16],
        ops: vec![op],
        to: vec![to],
        operands: [Some(format!("{:#X}", operands[0])), None, None],
        ..Request::default()
    };
    let planted = Planted { job: Job::new(Format::BF16, op, Some(to)).unwrap(), operands, step };
    let report = audit(&Cpu::default(), &request, &planted).unwrap();
    assert!(!report.passed() && report.checks().len() == 16);
    report.checks().to_vec()
}

#[test]
fn one_wrong_result_shows_in_every_configuration() {
    for to in [Format::BF16, Format::FP32] {
        for check in checks(Op::Mul, to, [0x4040, 0x40A0], 4) {
            assert_eq!(check.mismatches, 1);
            assert_eq!(check.text_of(&check.examples[0]).operands, ["4040", "40A0"]);
        }
    }
}

#[test]
fn one_missing_or_spurious_flag_shows() {
    // 3 * 5 is exact, as its neighbours are. 1 / 3 is inexact, as its neighbours are.
    let missing = (Op::Mul, [0x4040, 0x40A0], 1, "00");
    let spurious = (Op::Div, [0x3F80, 0x4040], 1, "01");
    for (op, operands, step, got) in [missing, spurious] {
        let check = &checks(op, Format::FP32, operands, step)[0];
        assert_eq!((check.mismatches, check.causes[0].kind), (1, Cause::Flags));
        assert_eq!(check.text_of(&check.examples[0]).got_flags.as_deref(), Some(got));
    }
}
