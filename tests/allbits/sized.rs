//! `--cases N` in `export`, `gen` and `verify`.

use crate::support::allbits;

const JOB: &str = "--format bf16 --op fma";

#[test]
fn export_gives_the_start_of_one_sequence_on_any_number_of_threads() {
    let export = |options: &str| allbits(&format!("export {JOB} {options}")).text();
    let long = export("--cases 300000 --threads 3");
    assert_eq!(long.lines().count(), 300_000);
    assert!(long == export("--cases 300000 --threads 1 --seed 1 --inputs edges"));
    assert!(long.starts_with(&export("--cases 100")));
    assert!(!long.starts_with(&export("--cases 100 --seed 2")));
}

#[test]
fn a_size_past_the_domain_gives_every_case() {
    let export = |options| allbits(&format!("export --format e2m1fn --op add {options}")).text();
    assert_eq!(export("--cases 1000"), export("--inputs all"));
}

#[test]
fn a_stored_set_is_verified_and_serves_shorter_ones() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().display();
    allbits(&format!("gen {JOB} --cases 5000 --seed 4 --out {path}")).text();
    let verified = allbits(&format!("verify {path}/bf16-fma-sized1-n5000-s4.abv --mpfr")).text();
    assert!(verified.contains("ok (5,000 of 2^48"), "{verified}");
    let stored = |options| allbits(&format!("export {JOB} --vectors {path} {options}"));
    for (asked, same) in
        [("", "--cases 5000 --seed 4"), ("--cases 9 --seed 4", "--cases 9 --seed 4")]
    {
        assert_eq!(stored(asked).text(), allbits(&format!("export {JOB} {same}")).text());
    }
    for other in ["--cases 9", "--cases 5001 --seed 4", "--cases 9 --seed 4 --a 0-FF"] {
        stored(other).fails("not a contiguous range of those");
    }
}
