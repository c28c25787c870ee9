//! Completions and man pages.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::allbits;

/// What bash offers for the last word of a command line.
fn offered(line: &str) -> Vec<String> {
    let words: Vec<_> = line.split(' ').collect();
    let script = allbits(&format!("completions bash {}", words[0])).text()
        + r#"COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
             "_$1" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
    let mut bash = Command::new("bash");
    bash.arg("-s").args(words).stdin(Stdio::piped()).stdout(Stdio::piped());
    crate::support::run(&mut bash, script).text().split_whitespace().map(str::to_owned).collect()
}

#[test]
fn bash_completes_commands_options_and_names() {
    assert_eq!(offered("allbits exp"), ["explain", "export"]);
    assert_eq!(offered("allbits eval --sat"), ["--saturate"]);
    assert_eq!(offered("allbits export --format e5"), ["e5m2", "e5m2fnuz"]);
    assert_eq!(offered("runner --op sinp"), ["sinpi"]);
    assert_eq!(offered("runner --expect ri"), ["riscv"]);
}

#[test]
fn the_other_shells_get_a_script() {
    for shell in ["zsh", "fish", "elvish", "PowerShell"] {
        assert!(allbits(&format!("completions {shell} runner")).text().contains("strict-nan"));
    }
}

#[test]
fn each_command_has_a_man_page_with_its_options() {
    let folder = tempfile::tempdir().unwrap();
    allbits(&format!("man --out {}/man1", folder.path().display())).text();
    for (page, word) in
        [("allbits", "verify"), ("allbits-export", "saturate"), ("runner", "baseline")]
    {
        let text = fs::read_to_string(folder.path().join(format!("man1/{page}.1"))).unwrap();
        assert!(text.contains(&format!(".TH {page} 1")) && text.contains(word), "{page}");
    }
}
