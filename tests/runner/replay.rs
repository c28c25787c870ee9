//! `--vectors`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use allbits::float::Values;
use allbits::vectors::{BlockEncoder, VectorFile, Writer};
use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::support::{checks_that_ran, command, finished, refused};

fn generated(request: &str) -> TempDir {
    let folder = tempdir().unwrap();
    let mut generate = Command::new(env!("CARGO_BIN_EXE_allbits"));
    finished(generate.arg("gen").args(request.split(' ')).arg("--out").arg(folder.path()), 0);
    folder
}

fn replay(path: &Path) -> Command {
    let mut command = command("--target cpu --vectors");
    command.arg(path);
    command
}

fn file_of(folder: &TempDir, op: &str) -> PathBuf {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.into_iter().find(|path| path.file_name().unwrap().to_string_lossy().contains(op)).unwrap()
}

#[test]
fn sets_replay_on_every_probe_of_their_job() {
    let folder = generated("--format bf16 --op sqrt,exp,gelu");
    let checks = checks_that_ran(&mut replay(folder.path()), 0);
    let count = |name| checks.iter().filter(|check| check["name"] == name).count();
    assert_eq!((count("vsqrtps"), count("expf"), checks.len()), (16, 1, 17));
    assert!(checks.iter().all(|check| check["coverage"] == "all 65,536"));
    assert!(finished(&mut replay(folder.path()), 0).0.contains("skipped: no probe for them"));
    refused(&mut replay(&file_of(&folder, "gelu")), "nothing was checked");
    refused(replay(folder.path()).args(["--op", "add"]), "no vector set has --op add");
}

#[test]
fn one_wrong_stored_value_fails_every_configuration() {
    let folder = generated("--format bf16 --op mul --a 4030-404F");
    let path = file_of(&folder, "mul");
    checks_that_ran(&mut replay(&path), 0);

    // One product gains an ulp, in a batch where DAZ changes other operands.
    let (file, planted) = (VectorFile::open(&path).unwrap(), 0x10_0280);
    let mut writer = Writer::create(&path, file.header()).unwrap();
    let (inputs, mut block) = (file.inputs(), Values::new(file.inputs().job()));
    for number in 0..file.block_count() {
        let cases = file.block_cases(number);
        file.read_block(number, &mut block).unwrap();
        if cases.contains(&planted) {
            let index = (planted - cases.start) as usize;
            block.set(index, block.get(index) + 4);
        }
        let mut encoder = BlockEncoder::new(inputs, block.len());
        inputs.for_each_batch(cases.clone(), |first, batch| {
            let (start, mut values) = ((first - cases.start) as usize, Values::new(inputs.job()));
            values.extend_from(&block, start..start + batch.len());
            encoder.push(batch, &values);
        });
        writer.push(&encoder.finish()).unwrap();
    }
    writer.finish().unwrap();

    let checks = checks_that_ran(&mut replay(&path), 1);
    assert_eq!(checks.len(), 16);
    for check in checks {
        assert_eq!(
            check["examples"],
            json!([{"operands": ["4040", "0280"], "got": "0340", "want": "0341"}])
        );
        assert!(check["reproduce"].as_str().unwrap().contains("--vectors"));
    }
}

#[test]
fn a_damaged_set_is_an_error_even_if_no_probe_runs_it() {
    for op in ["sqrt", "gelu"] {
        let folder = generated("--format bf16 --op sqrt,gelu");
        let path = file_of(&folder, op);
        let (mut bytes, name) = (fs::read(&path).unwrap(), path.to_str().unwrap());
        fs::write(&path, &bytes[..bytes.len() - 1]).unwrap();
        refused(&mut replay(folder.path()), name);
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(&path, &bytes).unwrap();
        refused(&mut replay(folder.path()), name);
    }
    let empty = tempdir().unwrap();
    refused(&mut replay(empty.path()), empty.path().to_str().unwrap());
}
