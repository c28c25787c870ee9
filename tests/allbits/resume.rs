//! A `gen` that is stopped goes on where it was.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::thread::sleep;
use std::time::Duration;

use allbits::float::digest::hash;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::tempdir;

use crate::generate::{contents, gen_into, generated, names};
use crate::support::{allbits, command, run, shell};

/// 96 blocks of about 10 kB.
const QUOTIENTS: &str = "--format fp16 --op div --a 3800-3DFF";

/// The bytes in a folder's files, hidden ones too.
fn bytes_in(folder: &Path) -> u64 {
    let sizes = names(folder).into_iter().filter_map(|name| folder.join(name).metadata().ok());
    sizes.map(|file| file.len()).sum()
}

/// Starts a run, and returns when its folder has so many bytes or it has ended.
fn run_until(request: &str, folder: &Path, bytes: u64) -> Child {
    let mut child = command(&gen_into(request, folder)).spawn().unwrap();
    while bytes_in(folder) < bytes && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_micros(200));
    }
    child
}

fn resumed_cases(report: &str) -> Option<u64> {
    let (digits, _) = report.split_once("resumed after ")?.1.split_once(' ')?;
    digits.replace(',', "").parse().ok()
}

/// Fills a disk that has room for so many times 512 bytes, and returns the unfinished file.
fn fill_disk(request: &str, folder: &Path, sectors: u32) -> PathBuf {
    let script = format!("ulimit -f {sectors}; exec \"$0\" {}", gen_into(request, folder));
    run(&mut shell(&script), "").fails("File too large");
    folder.join(&names(folder)[0])
}

#[test]
fn twenty_kills_at_random_moments_end_in_the_same_bytes() {
    let requests = [
        "--format fp16 --op div,mul --a 3800-3FFF",
        "--format fp16 --op div,mul --a 3000-3FFF --shard 1/2",
        "--format e4m3fn",
    ];
    for (seed, request) in (0..).zip(requests) {
        let (undisturbed, folder) = (generated(request), tempdir().unwrap());
        let total = bytes_in(undisturbed.path());
        let mut moments: Vec<_> = (0..20).map(|kill| hash(kill, seed) % total).collect();
        moments.sort();
        let mut killed = 0;
        for bytes in moments {
            let mut child = run_until(request, folder.path(), bytes);
            sleep(Duration::from_micros(hash(bytes, seed) % 3000));
            child.kill().unwrap();
            killed += u32::from(child.wait().unwrap().code().is_none());
        }
        assert!(killed >= 10, "{request}: only {killed} runs were still going");
        let report = allbits(&gen_into(request, folder.path())).text();
        assert!(report.contains("already there") || report.contains("resumed after"), "{report}");
        assert!(contents(folder.path()) == contents(undisturbed.path()), "{request}");
    }
}

#[test]
fn a_full_disk_loses_little_and_damage_only_what_follows_it() {
    let undisturbed = contents(generated(QUOTIENTS).path());
    let sectors = undisturbed[0].0.len() as u32 / 512 * 3 / 4;
    let resume = |change: fn(&mut Vec<u8>)| {
        let folder = tempdir().unwrap();
        let partial = fill_disk(QUOTIENTS, folder.path(), sectors);
        let mut bytes = fs::read(&partial).unwrap();
        change(&mut bytes);
        fs::write(partial, bytes).unwrap();
        let report = allbits(&gen_into(QUOTIENTS, folder.path())).text();
        assert!(contents(folder.path()) == undisturbed);
        resumed_cases(&report).map_or(0, |cases| cases >> 20)
    };
    assert!((60..96).contains(&resume(|_| {})));
    assert!((1..60).contains(&resume(|bytes| bytes[50_000] ^= 1)));
    assert!((1..60).contains(&resume(|bytes| bytes.truncate(50_000))));
    assert!((60..96).contains(&resume(|bytes| bytes.resize(1 << 22, 7))));
    assert_eq!(resume(|bytes| bytes[100] ^= 1), 0);
    assert_eq!(resume(|bytes| bytes.truncate(700)), 0);
}

#[test]
fn an_interrupted_run_leaves_no_set_and_a_second_one_is_refused() {
    let request = "--format tf32 --op add --inputs all --threads 1";
    for signal in [Signal::INT, Signal::KILL] {
        let folder = tempdir().unwrap();
        // Its index alone takes 10.5 MB.
        let mut child = run_until(request, folder.path(), 10_600_000);
        let second = allbits(&gen_into(request, folder.path()));
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert!(!child.wait().unwrap().success());
        second.fails("tf32-add.abv: another run is writing it");
        assert_eq!(names(folder.path()), [".tf32-add.abv.part"]);
        let verify = format!("verify {}", folder.path().display());
        allbits(&verify).fails("no vector files");
        allbits(&format!("{verify}/.tf32-add.abv.part")).fails("never finished");
    }
}

#[test]
fn runs_that_race_for_one_file_leave_it_right() {
    let (undisturbed, folder) = (generated(QUOTIENTS), tempdir().unwrap());
    let request = gen_into(&format!("{QUOTIENTS} --force"), folder.path());
    let children: Vec<_> = (0..4).map(|_| command(&request).spawn().unwrap()).collect();
    for child in children {
        let output = child.wait_with_output().unwrap();
        let refused = String::from_utf8_lossy(&output.stderr).contains("another run is writing");
        assert!(output.status.success() || refused, "{output:?}");
    }
    assert!(contents(folder.path()) == contents(undisturbed.path()));
}

#[test]
fn a_finished_set_is_kept_unless_it_is_damaged_or_forced() {
    let request = "--format e5m2 --op add --digests";
    let folder = generated(request);
    let (before, path) = (contents(folder.path()), folder.path().join("e5m2-add.abd"));
    let is_kept = |options: &str| {
        File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        let report = allbits(&gen_into(&format!("{request} {options}"), folder.path())).text();
        let untouched = path.metadata().unwrap().modified().unwrap() == std::time::UNIX_EPOCH;
        assert_eq!(report.contains("already there"), untouched, "{report}");
        untouched
    };
    assert!(is_kept(""));
    assert!(!is_kept("--force"));
    assert!(!is_kept("--round rtz --force"));
    assert!(!is_kept("--force"));
    let mut damaged = before[0].0.clone();
    *damaged.last_mut().unwrap() ^= 1;
    fs::write(&path, damaged).unwrap();
    assert!(!is_kept(""));
    assert!(contents(folder.path()) == before);
}
