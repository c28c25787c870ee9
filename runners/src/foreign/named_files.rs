//! The files that a library or a shell command is made of, as far as that shows without running it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Each word that names a file or a program on the search path, and each program's libraries.
pub(super) fn of_command(command: &str) -> Vec<PathBuf> {
    let search = std::env::var_os("PATH").unwrap_or_default();
    let found = |word: &str| {
        let folders = [PathBuf::new()].into_iter().chain(std::env::split_paths(&search));
        folders.map(|folder| folder.join(word)).find(|path| path.is_file())
    };
    words(command).filter_map(found).flat_map(with_libraries).collect()
}

/// A library and those that it needs. One that the system looks up is found only under glibc.
pub(super) fn of_library(name: &str) -> Vec<PathBuf> {
    if Path::new(name).is_file() {
        return with_libraries(name.into());
    }
    // The loader lists what it would load, and stops there.
    listed_by(
        Command::new("/bin/sh").envs([("LD_TRACE_LOADED_OBJECTS", "1"), ("LD_PRELOAD", name)]),
    )
}

/// All but those that output goes to. A quoted text counts whole and word by word.
fn words(command: &str) -> impl Iterator<Item = &str> {
    let is_break = |letter: char| letter.is_whitespace() || "|&;<()=,#'\"`".contains(letter);
    let read = command.split('>').enumerate().map(move |(position, text)| match position {
        0 => text,
        _ => text.trim_start().split_once(is_break).map_or("", |(_, rest)| rest),
    });
    read.flat_map(move |text| {
        let quoted = text.split(['\'', '"']).filter(|words| words.contains(' '));
        text.split(is_break).chain(quoted)
    })
}

/// A file and, if it is ELF and the system has `ldd`, its libraries.
fn with_libraries(path: PathBuf) -> Vec<PathBuf> {
    let mut magic = [0; 4];
    let is_read = File::open(&path).and_then(|mut file| file.read_exact(&mut magic)).is_ok();
    let libraries = (is_read && magic == *b"\x7FELF")
        .then(|| listed_by(Command::new("ldd").arg(Path::new(".").join(&path))));
    [path].into_iter().chain(libraries.into_iter().flatten()).collect()
}

fn listed_by(command: &mut Command) -> Vec<PathBuf> {
    let listed = command.stdin(Stdio::null()).output().map_or(Vec::new(), |output| output.stdout);
    // As in `libm.so.6 => /lib/libm.so.6 (0x00007f1c5a000000)`.
    let library = |line: &str| {
        let place = line.split_once(" => ").map_or(line, |(_, place)| place);
        Some(PathBuf::from(place.rsplit_once(" (")?.0.trim())).filter(|path| path.is_file())
    };
    String::from_utf8_lossy(&listed).lines().filter_map(library).collect()
}
