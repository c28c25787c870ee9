//! Which definitions a `lib:` target's calls reach.

#![cfg(target_env = "gnu")]

use std::process::Command;

use crate::support::{Scratch, check};

/// e is 402DF854, and the library's `expf` gives 2.
const EXP: &str = "--signature float --format fp16 --op exp --to fp32 --a 3C00 --max-ulp 1";
const NEG: &str = "--signature float --format fp16 --op neg --to fp32 --a 3C00-3CFF";

fn build(here: Scratch, options: &str) -> Scratch {
    let linking = "-shared -fPIC -fno-builtin -Wl,--no-as-needed,-rpath,$ORIGIN -L.";
    here.compile("tests/runner/binding.c", &format!("{linking} {options}"))
}

#[track_caller]
fn assert_gives(runner: &mut Command, got: &str) {
    assert_eq!(check(runner, 1)["examples"][0]["got"], got);
}

#[test]
fn a_librarys_own_function_beats_the_workers() {
    let here = build(Scratch::new(), "-DCALLER -DEXPF -o own.so -lm");
    assert_gives(&mut here.runner("lib:own.so:hexp", EXP), "40000000");
    std::fs::copy(here.path().join("own.so"), here.path().join("a b.so")).unwrap();
    assert_gives(&mut here.runner("lib:a b.so:hexp", EXP), "40000000");

    // A library that has none, and was not even linked to libm, still gets the system's.
    check(&mut build(here, "-DCALLER -o bare.so").runner("lib:bare.so:hexp", EXP), 0);
}

#[test]
fn so_does_that_of_a_library_that_it_needs() {
    let here = build(Scratch::new(), "-DEXPF -o libpoor.so");
    let here = build(here, "-DCALLER -o caller.so -lpoor -lm");
    assert_gives(&mut here.runner("lib:caller.so:hexp", EXP), "40000000");
}

#[test]
fn a_librarys_own_copy_of_libgcc_beats_the_workers() {
    // The worker runs on this copy too, so it has to have the unwinder, under these versions.
    let here = Scratch::new();
    let versions = ["GCC_3.3", "GCC_3.4", "GCC_4.2.0"].map(|name| format!("{name} {{}};")).concat();
    here.write("versions", format!("GCC_3.0 {{ __powisf2; }}; {versions}"));
    let copy = "-Wl,-soname,libgcc_s.so.1,--version-script,versions,-lunwinder -o libgcc_s.so.1";
    let system = Command::new("cc").arg("-print-file-name=libgcc_s.so.1").output().unwrap().stdout;
    let mut unwinder = std::fs::read(String::from_utf8(system).unwrap().trim()).unwrap();
    while let Some(at) = unwinder.windows(13).position(|name| name == b"libgcc_s.so.1") {
        unwinder[at..at + 13].copy_from_slice(b"libunwinder.1");
    }
    here.write("libunwinder.so", &unwinder);
    here.write("libunwinder.1", &unwinder);
    let here = build(build(here, &format!("-DPOWI {copy}")), "-DSQUARE -o square.so libgcc_s.so.1");
    let job = "--signature float --format fp16 --op mul --to fp32 --a 3C00 --b 3C00";
    assert_gives(&mut here.runner("lib:square.so:square", job), "40400000");
}

#[test]
fn what_the_user_preloads_comes_first_as_in_any_program() {
    let here = build(Scratch::new(), "-DEXPF -o libpoor.so");
    let here = build(build(here, "-DCALLER -o plain.so -lm"), "-DCALLER -o caller.so -lpoor -lm");
    let here = build(here, "-o empty.so");
    for (preloaded, target) in [("./libpoor.so", "plain.so"), ("./empty.so", "caller.so")] {
        let mut runner = here.runner(&format!("lib:{target}:hexp"), EXP);
        assert_gives(runner.env("LD_PRELOAD", preloaded), "40000000");
    }
}

#[test]
fn the_worker_keeps_the_systems_functions() {
    let here = build(Scratch::new(), "-DSYSTEM -o system.so");
    check(&mut here.runner("lib:system.so:negate", NEG), 0);
}

#[test]
fn a_library_shares_its_allocator_with_the_c_library() {
    let here = build(Scratch::new(), "-DALLOCATOR -o libownmalloc.so");
    let here = build(here, "-DFREES -o frees.so -lownmalloc");
    check(&mut here.runner("lib:frees.so:negate", NEG), 0);
}

#[test]
fn a_cpp_library_binds_in_the_same_way() {
    let options = "-shared -fPIC -fno-builtin -o cpp.so -lstdc++";
    let here = Scratch::new().compile("tests/runner/binding.cpp", options);
    assert_gives(&mut here.runner("lib:cpp.so:hexp", EXP), "40000000");
}
