//! `export --as raw` against what an H100 and a Xeon returned, NaN bits included.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::support::{allbits, command};

/// By the first operand's top byte: subnormals, the smallest normals with a sign, values near 1,
/// fp16's infinity and signalling NaNs, and the largest values and NaNs of the 8-bit exponents.
const TELLING_PAIRS: [u64; 5] = [0x00, 0x84, 0x3F, 0x7C, 0xFF];
/// For one 32-bit operand: fp16's subnormals and overflow too, and those of the 8-bit formats.
const TELLING_SINGLES: [u64; 8] = [0x00, 0x80, 0x33, 0xB8, 0x3B, 0x43, 0x47, 0xFF];
/// `cvt.rna.tf32.f32` turns some NaNs into numbers, which no rule does.
const NAN_BLOCKS: [u64; 2] = [0x7F, 0xFF];

/// How many of each kind follow a rule, so that none drops out unseen.
const PAIR_RECORDINGS: usize = 72;
const SINGLE_RECORDINGS: usize = 36;
const TABLES: usize = 77;

/// A recorded file, and the options under which `export` has to give the same bytes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Recording {
    file: PathBuf,
    options: String,
    inputs: String,
}

fn recordings() -> BTreeSet<Recording> {
    let mut all = BTreeSet::new();
    for (machine, options) in
        [("h100", h100_options as fn(&str, &str) -> _), ("sapphire-rapids", xeon_options)]
    {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings").join(machine);
        for row in fs::read_to_string(folder.join("index.csv")).unwrap().lines().skip(1) {
            let [name, setting, inputs, _, file] = row.split(',').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            all.extend(options(name, setting).map(|options| Recording {
                file: folder.join(file),
                options,
                inputs: inputs.into(),
            }));
        }
    }
    all
}

/// `None` for the probes that follow no rule.
fn h100_options(name: &str, nvcc_flags: &str) -> Option<String> {
    let parts: Vec<_> = name.split('.').collect();
    let has = |part| parts.contains(&part);
    let approximate = has("approx") || name.contains(".from_");
    let fast_math = nvcc_flags == "--use_fast_math" && ["hsin.bf16", "htanh.f16"].contains(&name);
    if has("sat") || has("relu") || approximate || fast_math {
        return None;
    }
    let types: Vec<_> = parts[1..]
        .iter()
        .map(|part| part.trim_start_matches("via_").trim_end_matches("x2"))
        .filter(|part| part.ends_with("16") || part.ends_with("32") || part.starts_with('e'))
        .map(|part| if part == "e4m3" { "e4m3fn" } else { part })
        .collect();
    let (to, from) = (types[0], types[types.len() - 1]);
    let operation = match parts[0] {
        "cvt" if to == from => "rint".into(),
        "cvt" => format!("convert --to {to} --container fp32"),
        "min" | "max" => format!("{}imum{}", parts[0], if has("NaN") { "" } else { "_number" }),
        "fma" => format!("fma --c {}", name.rsplit_once("c_")?.1),
        other => other.trim_start_matches('h').into(),
    };
    let round = parts.iter().find(|part| part.starts_with('r') && part.len() <= 3);
    let round = round.map_or("rn", |part| part.trim_end_matches('i'));
    let rules = match parts[0] {
        _ if has("satfinite") => "--saturate",
        _ if !has("ftz") => "",
        // Only the fp32 side is flushed, and with fp16 not even that.
        "cvt" if has("f16") => "",
        "cvt" => "--daz",
        // The fp32 unit tests for tininess, before the result is narrowed.
        _ if has("via_bf16") => "--daz --ftz --tininess before",
        _ => "--daz --ftz",
    };
    Some(format!("--profile nvidia --format {from} --op {operation} --round {round} {rules}"))
}

fn xeon_options(name: &str, mxcsr: &str) -> Option<String> {
    let mxcsr = u32::from_str_radix(mxcsr.trim_start_matches("0x"), 16).unwrap();
    let round = ["rne", "rdn", "rup", "rtz"][mxcsr as usize >> 13 & 3];
    let daz = if mxcsr & 0x40 == 0 { "" } else { "--daz" };
    let options = match name {
        "vaddph" | "vmulph" | "vdivph" | "vsqrtph" => {
            format!("--format fp16 --op {} --round {round}", &name[1..name.len() - 2])
        }
        "vcvtps2phx" => format!("--format fp32 --op convert --to fp16 --round {round} {daz}"),
        "vcvtneps2bf16" => "--format fp32 --op convert --to bf16 --daz".into(),
        // Approximations, and a minimum and maximum that are none of IEEE 754's.
        "vrcpph" | "vrsqrtph" | "vminph" | "vmaxph" => return None,
        _ => panic!("no rule is known for {name}"),
    };
    Some(format!("--profile x86 {options}"))
}

impl Recording {
    fn is_table(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension == "zst")
    }

    /// The CRC of each block of 2^24 results, as `export` gives them.
    fn exported_crcs(&self, blocks: &RangeInclusive<u64>) -> Vec<String> {
        let low_bits = if self.inputs == "32" { 24 } else { 8 };
        let (low, high) = (blocks.start() << low_bits, ((blocks.end() + 1) << low_bits) - 1);
        let arguments =
            format!("export {} --as raw --threads 1 --a {low:#X}-{high:#X}", self.options);
        let mut child = command(&arguments).spawn().unwrap();
        let mut stdout = BufReader::with_capacity(1 << 18, child.stdout.take().unwrap());
        let width =
            [("--to e", 1), ("--to tf32", 4)].into_iter().find(|(to, _)| self.options.contains(to));
        let crcs = blocks.clone().map(|_| {
            let (mut crc, mut left) =
                (crc32fast::Hasher::new(), width.map_or(2, |(_, bytes)| bytes) << 24);
            while left > 0 {
                let bytes = stdout.fill_buf().unwrap();
                let taken = bytes.len().min(left);
                assert!(taken > 0, "{arguments} ends early");
                crc.update(&bytes[..taken]);
                stdout.consume(taken);
                left -= taken;
            }
            format!("{:08x}", crc.finalize())
        });
        let crcs = crcs.collect();
        assert!(stdout.fill_buf().unwrap().is_empty() && child.wait().unwrap().success());
        crcs
    }
}

/// Compares some runs of blocks of every CRC file, and returns how many blocks matched.
fn check_crcs(runs: impl Fn(&Recording) -> Vec<RangeInclusive<u64>>) -> usize {
    let (mut matched, mut faults) = (0, Vec::new());
    for recording in recordings().iter().filter(|recording| !recording.is_table()) {
        let text = fs::read_to_string(&recording.file).unwrap();
        let recorded: Vec<_> = text.lines().collect();
        for run in runs(recording) {
            for (crc, block) in recording.exported_crcs(&run).iter().zip(run) {
                let deviates = recording.options.contains("rna") && NAN_BLOCKS.contains(&block);
                let same = crc == recorded[block as usize];
                matched += usize::from(same);
                if same == deviates {
                    faults.push(format!("{}: block {block:02X}", recording.options));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    matched
}

#[test]
fn telling_blocks_match_the_recorded_crcs() {
    let matched = check_crcs(|recording| {
        let blocks = if recording.inputs == "32" { &TELLING_SINGLES[..] } else { &TELLING_PAIRS };
        blocks.iter().map(|&block| block..=block).collect()
    });
    assert_eq!(matched, PAIR_RECORDINGS * 5 + SINGLE_RECORDINGS * 8 - 2);
}

#[test]
#[ignore = "takes about ten minutes"]
fn every_block_matches_the_recorded_crcs() {
    assert_eq!(check_crcs(|_| vec![0..=0xFF]), (PAIR_RECORDINGS + SINGLE_RECORDINGS) * 256 - 4);
}

#[test]
#[cfg_attr(not(feature = "mpfr"), ignore = "has functions")]
fn every_result_matches_the_recorded_tables() {
    let (mut tables, mut faults) = (0, Vec::new());
    for Recording { file, options, inputs } in recordings().iter().filter(|it| it.is_table()) {
        let recorded = zstd::decode_all(fs::File::open(file).unwrap()).unwrap();
        let exported = allbits(&format!("export {options} --as raw")).bytes();
        assert_eq!(exported.len(), recorded.len(), "{options}");
        let width = recorded.len() >> inputs.parse::<u32>().unwrap();
        let results = recorded.chunks(width).zip(exported.chunks(width)).enumerate();
        let mut differences = results.filter(|(_, (recorded, exported))| recorded != exported);
        if let Some(first) = differences.next() {
            faults.push(format!("{options}: {first:02X?} and {} more", differences.count()));
        }
        tables += 1;
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert_eq!(tables, TABLES);
}
