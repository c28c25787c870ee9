//! The probes' rules against a recorded Sapphire Rapids, so that they are tested on any machine.

use std::fs;

use allbits_float::{
    Batch, Enclosure, Exact, Format, Job, Op, Patterns, Reference, Solver, Source, Value,
};

use crate::cpu::probes;
use crate::cpu::session::Routine;
use crate::diagnosis::diagnose;
use crate::error::Error;
use crate::host::Host;
use crate::probe::Probe;
use crate::result::Verdict;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings/sapphire-rapids");

fn unpacked(file: &str) -> Vec<u8> {
    zstd::decode_all(&fs::read(format!("{FOLDER}/{file}.zst")).unwrap()[..]).unwrap()
}

/// Each recording that has a probe, with its file.
fn recorded() -> Vec<(Probe, String)> {
    let index = fs::read_to_string(format!("{FOLDER}/index.csv")).unwrap();
    let probes = probes::all();
    let find = |row: &str| {
        let cells: Vec<_> = row.split(',').collect();
        let (probe, _) = probes.iter().find(|(probe, method)| {
            matches!(method, Routine::Direct(_, state) if format!("{:#x}", state.bits()) == cells[1])
                && probe.name == cells[0]
        })?;
        Some((probe.clone(), cells[4].to_owned()))
    };
    index.lines().filter_map(find).collect()
}

#[test]
fn the_rules_give_the_recorded_samples() {
    let mut files = 0;
    for (probe, file) in recorded().into_iter().filter(|(_, file)| file.starts_with("crc/")) {
        let source = Exact::new(probe.job).unwrap();
        let mut solver = Solver::new(&source, probe.rules);
        let samples = String::from_utf8(unpacked(&file.replace("crc/", "samples/"))).unwrap();
        for line in samples.lines() {
            let words: Vec<_> =
                line.split(' ').map(|word| u64::from_str_radix(word, 16).unwrap()).collect();
            let (result, operands) = words.split_last().unwrap();
            let answer = solver.answer(operands).bits;
            assert_eq!(answer, *result, "{} {}: {line}", probe.name, probe.rules);
        }
        files += 1;
    }
    assert_eq!(files, 20);
}

/// Doubles are within a few units in their last place of these two operations.
struct Doubles;

impl Reference for Doubles {
    fn enclose(&self, batch: &Batch, index: usize) -> Option<Enclosure> {
        let operand = Value::of(Format::FP16, batch.case(index)[0]).to_f64();
        let near = 1.0 / if batch.job().op() == Op::Rsqrt { operand.sqrt() } else { operand };
        Some(Enclosure { low: near - near.abs() * 1e-15, high: near + near.abs() * 1e-15 })
    }
}

impl Host for Doubles {
    fn source(&self, job: Job) -> Result<Box<dyn Source>, Error> {
        Ok(Box::new(Exact::new(job).unwrap()))
    }

    fn reference(&self, _: Job) -> Option<Box<dyn Reference>> {
        Some(Box::new(Self))
    }
}

#[test]
fn the_recorded_tables_are_as_accurate_as_required() {
    let mut found = Vec::new();
    for (probe, file) in recorded().into_iter().filter(|(_, file)| file.starts_with("tables/")) {
        let bytes = unpacked(file.trim_end_matches(".zst"));
        let probe = Probe { flags: false, ..probe };
        let mut operands = Batch::new(probe.job);
        (0..=0xFFFF).for_each(|bits| operands.push(&[bits]));
        let words = bytes.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word).into());
        let results = Patterns::Narrow(words.collect());
        let check = diagnose(&probe, &operands, (&results, &[]), &Doubles).unwrap();
        found.push((check.probe.name, check.verdict, check.mismatches, check.max_ulp));
    }
    let expected = [
        ("vsqrtph", Verdict::Exact, 0, 0.0),
        ("vrcpph", Verdict::WithinBound, 1254, 0.540),
        ("vrsqrtph", Verdict::WithinBound, 567, 0.569),
    ];
    let expected = expected.map(|(name, verdict, count, ulps)| (name.into(), verdict, count, ulps));
    assert_eq!(found, expected);
}
