//! What an H100 returned, and which probe each recording is of.

use std::path::{Path, PathBuf};

use allbits_float::Format;
use allbits_runners::Probe;

/// A row of `index.csv`.
pub struct Recording {
    pub name: String,
    pub flags: String,
    result_bytes: usize,
    /// Its table, or its CRCs.
    pub file: PathBuf,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings/h100")
}

pub fn index() -> Vec<Recording> {
    let recording = |line: &str| {
        let [name, flags, _, bytes, file] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (name, flags) = (name.to_owned(), flags.to_owned());
        Recording { name, flags, result_bytes: bytes.parse().unwrap(), file: folder().join(file) }
    };
    std::fs::read_to_string(folder().join("index.csv"))
        .unwrap()
        .lines()
        .skip(1)
        .map(recording)
        .collect()
}

fn unpacked(path: &Path) -> Option<Vec<u8>> {
    Some(zstd::decode_all(std::fs::File::open(path).ok()?).unwrap())
}

impl Recording {
    pub fn is_of(&self, probe: &Probe) -> bool {
        let kind = probe.job.format().to_string().replace("fp", "f");
        let (name, flags) = match &*probe.group {
            group if group.starts_with("half functions") => (
                format!("{}.{kind}", probe.name.trim_start_matches('_')),
                &*probe.configuration.label,
            ),
            group if group.starts_with("float functions") => {
                (format!("{}.f32.from_{kind}", probe.name), &*probe.configuration.label)
            }
            _ => (probe.name.clone(), ""),
        };
        self.name.split(".c_").next() == Some(&name) && self.flags == flags
    }

    /// The result for every operand, if the table is among the files that are kept.
    pub fn table(&self) -> Option<Vec<u32>> {
        let bytes = unpacked(Some(&self.file).filter(|file| file.extension().unwrap() == "zst")?)?;
        let word =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        Some(bytes.chunks(self.result_bytes).map(word).collect())
    }

    /// Operands and result of some cases of a large set, as the probe has them.
    pub fn samples(&self, probe: &Probe) -> Option<Vec<(Vec<u64>, u64)>> {
        let name = format!("samples/{}.zst", self.file.file_name()?.to_str()?);
        let text = String::from_utf8(unpacked(&folder().join(name))?).unwrap();
        let hex = |word: &str| u64::from_str_radix(word, 16).unwrap();
        let addend = self.name.split_once(".c_").map(|(_, bits)| hex(bits));
        let case = |line: &str| {
            let mut words: Vec<_> = line.split(' ').map(hex).collect();
            let result =
                words.pop().unwrap() >> if probe.job.to() == Format::TF32 { 13 } else { 0 };
            words.extend(addend.filter(|_| words.len() == 2));
            (words, result)
        };
        Some(text.lines().map(case).collect())
    }
}
