//! What `edges` finds, with all operands free and with one pinned.

use allbits::float::{InputKind, Inputs, Selection, SizedSet, Span};
use allbits_testkit::planted::{FAULTS, Fault, LATER_FAULTS, LATEST_FAULTS, RECIPROCAL_FAULTS};
use allbits_testkit::suspect;

use crate::support::{Scratch, check};

fn edges(fault: &Fault) -> Inputs {
    Inputs::new(fault.job(), InputKind::EDGES).unwrap()
}

#[test]
fn it_catches_every_planted_fault() {
    assert_eq!((FAULTS.len(), RECIPROCAL_FAULTS.len()), (46, 3));
    let is_missed = |fault: &&Fault| fault.first_catch(&edges(fault)).is_none();
    let missed = FAULTS.iter().chain(RECIPROCAL_FAULTS).filter(is_missed);
    assert_eq!(missed.map(|fault| fault.description).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn what_it_misses_the_fuzzer_misses_in_a_million_cases() {
    let is_missed = |fault: &&Fault| fault.first_catch(&edges(fault)).is_none();
    let missed: Vec<_> = LATER_FAULTS.iter().chain(LATEST_FAULTS).filter(is_missed).collect();
    assert_eq!(missed.len(), 1);
    assert!(suspect::audit(missed[0], "--fuzz-cases 1000000 --seed 1").passed());
}

#[test]
fn a_default_audit_fails_a_division_by_a_reciprocal_in_doubles() {
    let here = Scratch::new().compile("tests/runner/reciprocal.c", "-shared -fPIC -o divide.so");
    let (target, job) = ("lib:divide.so:via_double", "--format fp32 --op div");
    let failed = check(&mut here.runner(target, job), 1);
    assert_eq!(failed["input_set"], "edges2 00000000-FFFFFFFF 00000000-FFFFFFFF");
    check(&mut here.runner(target, &format!("{job} --inputs edges1")), 0);
    check(&mut here.runner("lib:divide.so:divides", job), 0);
}

#[test]
fn a_pinned_divisor_keeps_the_aim_of_every_set() {
    let here = Scratch::new().compile("tests/runner/reciprocal.c", "-shared -fPIC -o divide.so");
    let job = "--format fp32 --op div --to e4m3fn --saturate --b 40400000";
    for cases in ["--inputs edges", "--cases 5000", "--fuzz-cases 5000 --seed 1"] {
        let options = format!("{job} {cases}");
        check(&mut here.runner("lib:divide.so:e4m3_via_single", &options), 1);
        check(&mut here.runner("lib:divide.so:e4m3_divides", &options), 0);
    }
}

#[test]
fn a_fault_is_still_caught_with_an_operand_of_its_failure_pinned() {
    let mut missed = Vec::new();
    let faults = FAULTS.iter().chain(RECIPROCAL_FAULTS);
    for fault in faults.filter(|fault| fault.format == "FP32") {
        let all = Inputs::new(fault.job(), SizedSet::new(1 << 20, 1)).unwrap();
        let failure = all.case(fault.first_catch(&all).unwrap()).case(0);
        for (position, &bits) in failure.iter().enumerate() {
            let mut selection = Selection::from(InputKind::EDGES);
            selection.spans[position] = Some(Span::only(bits));
            if fault.first_catch(&Inputs::new(fault.job(), selection).unwrap()).is_none() {
                missed.push((fault.description, position));
            }
        }
    }
    // Two factors whose product is so close to a given addend could only be found by factoring.
    assert_eq!(missed, [("cancellation of over 40 bits is normalised one place short", 2)]);
}
