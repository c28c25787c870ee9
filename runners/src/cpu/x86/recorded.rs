//! The probes' rules against a recorded Sapphire Rapids, so that they are tested on any machine.

use std::fs;

use allbits_float::{
    Batch, Enclosure, Exact, Format, InputKind, Inputs, Op, Patterns, Reference, Solver, Value,
};

use crate::cpu::probes;
use crate::cpu::worker::Method;
use crate::{Cases, Probe, Tally, Verdict};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings/sapphire-rapids");

fn unpacked(file: &str) -> Vec<u8> {
    zstd::decode_all(&fs::read(format!("{FOLDER}/{file}.zst")).unwrap()[..]).unwrap()
}

/// Each recording that has a probe, with its file.
fn recorded() -> Vec<(Probe, String)> {
    let (index, probes) =
        (fs::read_to_string(format!("{FOLDER}/index.csv")).unwrap(), probes::all());
    let find = |row: &str| {
        let cells: Vec<_> = row.split(',').collect();
        let (probe, _) = probes.iter().find(|(probe, method)| {
            matches!(method, Method::Direct(_, state) if format!("{:#x}", state.bits()) == cells[1])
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
        for line in String::from_utf8(unpacked(&file.replace("crc/", "samples/"))).unwrap().lines()
        {
            let words: Vec<_> =
                line.split(' ').map(|word| u64::from_str_radix(word, 16).unwrap()).collect();
            let (result, operands) = words.split_last().unwrap();
            assert_eq!(
                solver.answer(operands).bits,
                *result,
                "{} {}: {line}",
                probe.name,
                probe.rules
            );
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

#[test]
fn the_recorded_tables_keep_their_promises() {
    let mut found = Vec::new();
    for (probe, file) in recorded().into_iter().filter(|(_, file)| file.starts_with("tables/")) {
        let bytes = unpacked(file.trim_end_matches(".zst"));
        let result = |index: u64| {
            u16::from_le_bytes([0, 1].map(|byte| bytes[2 * index as usize + byte])).into()
        };
        let probe = Probe { flags: false, ..probe };
        let (source, inputs) =
            (Exact::new(probe.job).unwrap(), Inputs::new(probe.job, InputKind::All).unwrap());
        let (mut cases, mut tally, mut next) =
            (Cases::new(&source, Some(&Doubles)), Tally::new(&probe), 0);
        while next < inputs.count() {
            let taken = cases.fill(&inputs, next..inputs.count());
            next = taken.end;
            tally.compare(&cases, &Patterns::Narrow(taken.map(result).collect()), &[]);
        }
        let check = tally.finish(&inputs);
        found.push((check.name, check.verdict, check.mismatches, check.max_ulp));
    }
    let expected = [
        ("vsqrtph", Verdict::Exact, 0, 0.0),
        ("vrcpph", Verdict::WithinBound, 1254, 0.540),
        ("vrsqrtph", Verdict::WithinBound, 567, 0.569),
    ];
    assert_eq!(
        found,
        expected.map(|(name, verdict, count, ulps)| (name.to_owned(), verdict, count, ulps))
    );
}
