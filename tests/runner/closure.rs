//! The Rust front door, and what the engine holds any implementation to.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use allbits::BuiltinHost;
use allbits::float::{Batch, Format, Op};
use allbits::runners::foreign::{self, Failure, Implementation, Outcomes, Session, Setup, Threads};
use allbits::runners::{Request, TargetInfo};

#[path = "../../examples/targets/closure.rs"]
mod example;

fn error<Shape>(job: &str, function: impl foreign::Function<Shape>) -> String {
    format!("{:#}", allbits::audit(job, function).unwrap_err())
}

#[test]
#[should_panic(expected = "1234 gives 1234, not 9234")]
fn a_failed_assertion_shows_the_input() {
    allbits::assert_conforms("fp16 neg", |x: u16| if x == 0x1234 { x } else { x ^ 0x8000 });
}

#[test]
fn a_panic_names_its_input() {
    let message = error("e5m2 copysign", |a: u8, b: u8| {
        assert!((a, b) != (0x9A, 0x07), "not that one");
        a & 0x7F | b & 0x80
    });
    assert!(message.ends_with("on input 9A 07: it panicked: not that one"), "{message}");
}

#[test]
fn types_have_to_suit_the_job() {
    assert!(error("fp16 neg", |x: u32| x as u16).contains("fp16 is held in u16"));
    assert!(error("fp16 neg", |x: u16| x as u8).contains("has u8"));
    assert!(error("tf32 neg", |x: f32| -x).contains("has f32"));
    assert!(error("fp16 add", |x: u16| x).contains("add takes 2"));
    assert!(error("fp16", |x: u16| x).contains("not a job"));
    assert!(error("fp16 neg --host-ftz", |x: u16| x).contains("--host-ftz"));
}

#[test]
fn native_words_and_containers_work() {
    allbits::assert_conforms("tf32 neg --container fp32 --threads 3", |x: f32| -x);
    allbits::assert_conforms("fp64 convert to fp32", |x: f64| x as f32);
    allbits::assert_conforms("i16 convert to fp64", |x: i16| f64::from(x));
}

#[test]
fn a_function_that_is_always_wrong_has_every_case_counted() {
    let report = allbits::audit("bf16 mul --a 3F00-3FFF --b 0-7E00", |_: u16, _: u16| 0xBF80_u16);
    let check = report.unwrap().checks()[0].clone();
    assert_eq!((check.cases, check.mismatches), (256 * 0x7E01, 256 * 0x7E01));
}

#[test]
fn stored_values_are_replayed() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/vectors/golden/bf16-neg.abv");
    let report = allbits::audit(&format!("bf16 neg --vectors {file}"), |x: u16| x).unwrap();
    let check = &report.checks()[0];
    assert_eq!((check.mismatches, check.vectors.as_deref()), (65_536, Some(Path::new(file))));
}

/// Negates fp16 on the caller's thread, and then spoils its outcomes.
struct Spoiled(fn(&Batch, &mut Outcomes), std::thread::ThreadId, AtomicBool);

impl Implementation for Spoiled {
    fn target(&self) -> TargetInfo {
        TargetInfo { name: "spoiled".to_owned(), ..TargetInfo::default() }
    }

    fn batch_cases(&self) -> usize {
        0x3000
    }

    fn threads(&self) -> Threads {
        Threads::Caller
    }

    fn start(&self, _: Setup) -> Result<Box<dyn Session + '_>, Failure> {
        self.2.fetch_or(std::thread::current().id() != self.1, Ordering::Relaxed);
        Ok(Box::new(self))
    }
}

impl Session for &Spoiled {
    fn run(&mut self, operands: &Batch, outcomes: &mut Outcomes) -> Result<(), Failure> {
        let negated = operands.columns()[0].narrow().iter().map(|&x| u64::from(x ^ 0x8000));
        negated.for_each(|bits| outcomes.results.push(bits));
        self.0(operands, outcomes);
        Ok(())
    }
}

#[test]
fn outcomes_have_to_be_complete() {
    let request = Request { formats: vec![Format::FP16], ops: vec![Op::Neg], ..Request::default() };
    let audit = |spoil| {
        let spoiled = Spoiled(spoil, std::thread::current().id(), false.into());
        let report = foreign::audit(&spoiled, &request, &BuiltinHost);
        assert!(!spoiled.2.into_inner(), "it ran on another thread");
        report.map_err(|error| format!("{:#}", anyhow::Error::from(error)))
    };
    assert!(audit(|_, _| {}).unwrap().passed());
    let short = audit(|_, got| got.results.resize(0x2FFF)).unwrap_err();
    assert!(
        short.ends_with("from 0000 to 2FFF: it gave 12,287 results for 12,288 cases"),
        "{short}"
    );
    assert!(audit(|_, got| got.flags.push(0)).unwrap_err().contains("1 sets of flags"));
    let sometimes = audit(|cases, got| got.flags.resize(cases.len() % 0x3000, 0));
    assert!(sometimes.unwrap_err().contains("flags for some cases"));
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[test]
#[allow(unsafe_code, reason = "it plays a process that a library has left flushing")]
fn an_audit_sets_its_callers_mode_aside() {
    use foreign::FloatMode;
    let flushing = FloatMode::PLAIN.flushing();
    let audit = || {
        let report = allbits::audit("fp32 convert to fp64 --a 0-FFFF", |x: f32| f64::from(x));
        (report.unwrap().passed(), FloatMode::current())
    };
    // SAFETY: an audit goes back to the plain mode before it computes anything.
    assert_eq!(unsafe { flushing.around(audit) }, (true, flushing));
    assert_eq!(FloatMode::current(), FloatMode::PLAIN);
}
