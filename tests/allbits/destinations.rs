//! Where output goes: files, devices and pipes, and what happens when they fail.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use crate::support::{command, run};

const SMALL: &str = "export --format e2m1fn --op neg --a 0x1";
const SMALL_TEXT: &str = "1 9 00\n";
/// More than any disk holds.
const HUGE: &str = "export --format fp16 --op fma --inputs all";

/// A folder with one file, which a failed run must leave as it is.
struct Old(TempDir);

impl Old {
    fn new() -> Self {
        let old = Self(tempfile::tempdir().unwrap());
        fs::write(old.path(), "old").unwrap();
        old
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("out")
    }

    fn files(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    #[track_caller]
    fn assert_holds(&self, text: &str) {
        assert_eq!((fs::read_to_string(self.path()).unwrap().as_str(), self.files()), (text, 1));
    }
}

fn out(arguments: &str, path: impl Into<PathBuf>) -> Command {
    let mut command = command(arguments);
    command.arg("--out").arg(path.into());
    command
}

#[test]
fn a_file_is_replaced_through_its_link_and_keeps_its_permissions() {
    let (old, elsewhere) = (Old::new(), tempfile::tempdir().unwrap());
    let link = elsewhere.path().join("link");
    symlink(old.path(), &link).unwrap();
    fs::set_permissions(old.path(), Permissions::from_mode(0o600)).unwrap();
    assert_eq!(run(&mut out(SMALL, &link), "").text(), "");
    old.assert_holds(SMALL_TEXT);
    assert!(link.is_symlink());
    assert_eq!(old.path().metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_place_that_cannot_be_written_is_refused() {
    let old = Old::new();
    fs::set_permissions(old.path(), Permissions::from_mode(0o444)).unwrap();
    for path in [old.path(), old.0.path().into(), old.0.path().join("missing/out")] {
        run(&mut out(SMALL, &path), "").fails(&format!("cannot write {}", path.display()));
    }
    old.assert_holds("old");
}

#[test]
fn too_little_room_is_refused_at_once() {
    let old = Old::new();
    let cause = "281,474,976,710,656 cases need 6.47 PB, but the disk has";
    run(&mut out(HUGE, old.path()), "").fails(cause);
    run(command(HUGE).stdout(File::options().append(true).open(old.path()).unwrap()), "")
        .fails(cause);
    old.assert_holds("old");
}

#[test]
fn a_write_that_fails_midway_leaves_the_old_file() {
    let old = Old::new();
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 100; exec \"$0\" export --format fp16 --op neg --out \"$1\""]);
    limited.arg(env!("CARGO_BIN_EXE_allbits")).arg(old.path()).stderr(Stdio::piped());
    run(&mut limited, "").fails("File too large");
    old.assert_holds("old");
}

#[test]
fn an_interrupted_run_leaves_the_old_file() {
    let old = Old::new();
    let slow =
        "export --format fp32 --op remainder --to e2m1fn --a 7F000000 --b 0-0FFFFFFF --as raw";
    let mut child = out(slow, old.path()).spawn().unwrap();
    while old.files() == 1 {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(1));
    }
    run(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]), "").text();
    assert_eq!(child.wait().unwrap().code(), Some(2));
    old.assert_holds("old");
}

#[test]
fn a_named_pipe_is_written_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut child = out(SMALL, &pipe).spawn().unwrap();
    assert_eq!(fs::read_to_string(&pipe).unwrap(), SMALL_TEXT);
    assert!(child.wait().unwrap().success());
    assert!(pipe.metadata().unwrap().file_type().is_fifo());
}

#[test]
fn stdout_under_another_name_is_appended_to() {
    let old = Old::new();
    for name in ["/dev/stdout", "-"] {
        run(out(SMALL, name).stdout(File::options().append(true).open(old.path()).unwrap()), "")
            .text();
    }
    old.assert_holds(&format!("old{SMALL_TEXT}{SMALL_TEXT}"));
}

#[test]
#[cfg(target_os = "linux")]
fn devices_are_written_in_place_and_a_full_one_is_an_error() {
    assert_eq!(run(&mut out(SMALL, "/dev/null"), "").text(), "");
    run(&mut out(SMALL, "/dev/full"), "").fails("cannot write /dev/full: No space left");
    for device in ["/dev/null", "/dev/full"] {
        assert!(fs::metadata(device).unwrap().file_type().is_char_device());
    }
    for arguments in EVERY_COMMAND {
        let full = File::options().write(true).open("/dev/full").unwrap();
        run(command(arguments).stdout(full), "0\n").fails("No space left");
    }
}

const EVERY_COMMAND: [&str; 5] = [
    SMALL,
    "list ops",
    "eval --format fp16 --op neg 0",
    "eval --format fp16 --op neg",
    "explain --format fp16 --op neg 0",
];

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    for arguments in EVERY_COMMAND {
        let (_, writer) = std::io::pipe().unwrap();
        let ended = run(command(arguments).stdout(writer), "0\n");
        assert_eq!((ended.stderr().as_str(), ended.text().as_str()), ("", ""), "{arguments}");
    }
}

#[test]
fn a_long_run_says_its_cost_and_stops_with_its_reader() {
    let mut child = command(HUGE).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(first, "0000 0000 0000 0000 00");
    let mut notice = String::new();
    child.stderr.take().unwrap().read_to_string(&mut notice).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(notice.starts_with("fp16 fma: 281,474,976,710,656 cases, 6.47 PB, about "), "{notice}");
    assert_eq!(notice.lines().count(), 1);
}

#[cfg(feature = "mpfr")]
#[test]
fn no_command_writes_to_a_file_that_it_reads() {
    use crate::generate::{contents, generated};
    use crate::support::shell;

    let folder = generated("--format e2m1fn --op add,convert");
    std::fs::write(folder.path().join("cases"), "1 1\n").unwrap();
    std::fs::hard_link(folder.path().join("e2m1fn-add.abv"), folder.path().join("link")).unwrap();
    let (before, job) = (contents(folder.path()), "--format e2m1fn --op add");
    let mistakes = [
        (format!("export {job} --vectors e2m1fn-add.abv --out e2m1fn-add.abv"), "a vector set"),
        (format!("export {job} --vectors . --out link"), "link is a vector set"),
        (format!("export {job} --vectors . --as csv --out manifest.csv"), "the manifest"),
        (format!("export {job} --vectors . >> link"), "where stdout goes"),
        (format!("gen {job} --out . >> link"), "where stdout goes"),
        ("verify . >> manifest.csv".to_owned(), "where stdout goes"),
        (format!("coverage {job} cases >> cases"), "where stdout goes"),
        (format!("eval {job} < cases >> cases"), "stdin and stdout are the same file"),
        ("testfloat ver f16_add < cases >> cases".to_owned(), "stdin and stdout are the same file"),
    ];
    for (line, cause) in mistakes {
        run(shell(&format!("exec \"$0\" {line}")).current_dir(folder.path()), "").fails(cause);
        assert!(contents(folder.path()) == before, "{line}");
    }
}
