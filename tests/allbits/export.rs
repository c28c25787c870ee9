//! `allbits export`: its forms and its inputs.

use allbits::vectors::export::Form;

use crate::support::allbits;

fn export(options: &str) -> Vec<u8> {
    allbits(&format!("export --format {options}")).bytes()
}

#[test]
fn every_form_holds_the_same_two_sums() {
    let description = "{'descr': '<u2', 'fortran_order': False, 'shape': (2,), }";
    let npy = [
        b"\x93NUMPY\x01\x00\x76\x00",
        format!("{description:117}\n").as_bytes(),
        b"\x00\x3C\x01\x3C",
    ]
    .concat();
    for (form, name, _) in Form::TABLE {
        let expected: &[u8] = match form {
            Form::Text => b"3C00 1000 3C00 01\n3C00 1001 3C01 01\n",
            Form::Raw => b"\x00\x3C\x01\x3C",
            Form::Csv => b"a,b,result,flags\n3C00,1000,3C00,01\n3C00,1001,3C01,01\n",
            Form::Npy => &npy,
            Form::Memh => {
                b"// fp16 add: 2 words of 56 bits, each {a, b, result, flags}\n// --round rne\n\
                3C00_1000_3C00_01\n3C00_1001_3C01_01\n"
            }
        };
        assert_eq!(
            export(&format!("fp16 --op add --a 3C00 --b 1000-1001 --as {name}")),
            expected,
            "{name}"
        );
    }
}

#[test]
fn raw_words_are_as_small_as_they_can_be() {
    for (to, word) in [
        ("e2m1fn", &[0x0A][..]),
        ("i16", &[0xFF, 0xFF]),
        ("tf32", &[0x00, 0xFC, 0x05, 0x00]),
        ("tf32 --container fp32", &[0x00, 0x00, 0x80, 0xBF]),
        ("fp64", &(-1.0_f64).to_le_bytes()),
    ] {
        let options = format!("fp16 --op convert --a BC00 --to {to}");
        assert_eq!(export(&format!("{options} --as raw")), word, "{to}");
        let npy = export(&format!("{options} --as npy"));
        assert!(String::from_utf8_lossy(&npy).contains(&format!("u{}'", word.len())));
        assert_eq!(&npy[128..], word);
    }
}

#[test]
fn inputs_count_upward_with_the_first_operand_slowest() {
    let text = String::from_utf8(export("e5m2 --op copysign")).unwrap();
    let line = |index: u32| {
        format!(
            "{:02X} {:02X} {:02X} 00\n",
            index >> 8,
            index & 0xFF,
            index >> 8 & 0x7F | index & 0x80
        )
    };
    assert!(text == (0..1 << 16).map(line).collect::<String>());
}

#[test]
fn the_container_applies_to_the_narrowed_operands() {
    let text = export("tf32 --op neg --container fp32 --a 3F801FFF-3F802001");
    assert_eq!(text, b"3F800000 BF800000 00\n3F802000 BF802000 00\n");
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    for options in [
        "fp16 --op div --a 3BF0-3C10 --b 1-FFF0 --as raw",
        "fp64 --op convert --to e4m3fn --as csv",
    ] {
        let on = |threads| export(&format!("{options} --threads {threads}"));
        let one = on(1);
        assert!(one == on(3) && one == on(50), "{options}");
    }
}

#[test]
fn edges_chosen_by_default_are_announced() {
    let by_default = allbits("export --format fp16 --op fma --as raw");
    assert!(by_default.stderr().contains("writing the edge cases"));
    let asked = allbits("export --format fp16 --op fma --as raw --inputs edges");
    assert_eq!(asked.stderr(), "");
    assert!(by_default.bytes() == asked.bytes());
}

#[test]
fn a_bad_selection_is_refused() {
    for (options, cause) in [
        ("fp16 --op add --b 1000A", "--b: 1000A is too wide for fp16"),
        ("fp16 --op add --a 4000-3C00", "runs backwards"),
        ("tf32 --op neg --container fp32 --a 3F802000-3F800000", "runs backwards"),
        ("fp16 --op add --c 0", "add takes 2 operand(s)"),
        ("fp32 --op fma --inputs all", "more than 2^60 cases"),
        ("fp16 --op add --threads 0", "--threads"),
        ("decimal --op convert --to fp16 --as memh", "memh has no way to hold decimal text"),
    ] {
        allbits(&format!("export --format {options}")).fails(cause);
    }
}

#[cfg(feature = "mpfr")]
mod stored {
    use std::fs;

    use super::*;

    /// Three blocks, in the first of which the first operand is subnormal.
    const PRODUCTS: &str = "--format fp16 --op mul --a 03F0-0417";

    fn generate(sets: &[&str]) -> (tempfile::TempDir, String) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_str().unwrap().to_owned();
        for set in sets {
            allbits(&format!("gen {set} --out {path}")).text();
        }
        (folder, path)
    }

    #[test]
    fn a_stored_set_gives_what_is_computed() {
        let (exp, edges) = ("--format bf16 --op exp", "--format decimal --op convert --to e2m1fn");
        let (_folder, path) = generate(&[PRODUCTS, exp, edges]);
        for options in [
            format!("{PRODUCTS} --as raw --round rup --daz --ftz --profile x86"),
            "--format fp16 --op mul --a 03FF-0401 --threads 3".into(),
            "--format fp16 --op mul --a 0411 --b 7BF0-7C10".into(),
            format!("{exp} --daz --round rup"),
            edges.into(),
        ] {
            let stored = allbits(&format!("export {options} --vectors {path}")).bytes();
            assert!(stored == allbits(&format!("export {options}")).bytes(), "{options}");
        }
        let whole = export(&format!("fp16 --op mul --as raw --vectors {path}"));
        assert_eq!(whole.len(), 2 * (0x28 << 16));
    }

    #[test]
    fn cases_that_are_not_stored_are_refused() {
        let (_folder, path) = generate(&[PRODUCTS]);
        for (options, cause) in [
            ("--op add", "holds no set of fp16 add"),
            ("--op mul --a 0418", "not a contiguous range of those"),
            ("--op mul --a 0400-0401 --b 0", "not a contiguous range of those"),
            ("--op mul --inputs edges", "not a contiguous range of those"),
        ] {
            allbits(&format!("export --format fp16 {options} --vectors {path}")).fails(cause);
        }
    }

    #[test]
    fn a_damaged_set_leaves_the_old_output_as_it_was() {
        let (folder, path) = generate(&[PRODUCTS]);
        let set = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
        let whole = fs::read(&set).unwrap();
        let mut altered = whole.clone();
        altered[whole.len() * 3 / 4] ^= 1;
        let out = format!("{path}/old.txt");
        fs::write(&out, "old").unwrap();
        for (bytes, cause) in [(&altered[..], "damaged"), (&whole[..whole.len() - 1], "truncated")]
        {
            fs::write(&set, bytes).unwrap();
            allbits(&format!("export {PRODUCTS} --as raw --vectors {path} --out {out}"))
                .fails(cause);
            assert_eq!(fs::read_to_string(&out).unwrap(), "old");
            assert_eq!(folder.path().read_dir().unwrap().count(), 2);
        }
    }
}
