//! Lists the shared libraries that a program or a library needs, without running its code.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::process::SHELL;

/// The environment variable that lists the libraries which a process loads before all others.
pub(crate) const PRELOAD_VARIABLE: &str = "LD_PRELOAD";

/// A shared library that the system's loader would load.
#[derive(Debug)]
pub struct Dependency {
    /// The name by which the library is requested, such as `libm.so.6`.
    pub name: String,
    /// The file that the loader finds for the library.
    pub file: PathBuf,
}

/// Whether a file is machine code: ELF, or Mach-O for one or several architectures.
pub fn is_binary(path: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && [b"\x7FELF", b"\xCF\xFA\xED\xFE", b"\xCA\xFE\xBA\xBE"].contains(&&magic)
}

/// The libraries that a file needs. The list is empty unless the file is a binary and the system
/// has `ldd`.
pub fn of_file(path: &Path) -> Vec<Dependency> {
    if is_binary(path) { listed_by_ldd(path) } else { Vec::new() }
}

/// The libraries that a program loads if it is linked to `library`, in the order in which symbols
/// are looked up. `library` is a file, or a name for the system to look up, and is in the list too.
/// Only glibc lists more than the library's own file.
pub fn of_library(library: &str) -> Vec<Dependency> {
    let name = loader_path(library);
    let mut listed = Vec::new();
    if cfg!(target_env = "gnu") && can_be_preloaded(Path::new(&name)) {
        // The loader lists what it would load and then stops, which is quicker than `ldd`.
        let mut shell = Command::new(SHELL);
        shell.env("LD_TRACE_LOADED_OBJECTS", "1").env(PRELOAD_VARIABLE, preload_list([&name]));
        listed = listed_by(&mut shell);
    }
    if Path::new(&name).is_file() && !listed.iter().any(|library| library.name == name) {
        listed = listed_by_ldd(Path::new(&name));
        listed.insert(0, Dependency { file: PathBuf::from(&name), name });
    }
    listed
}

/// The path to give the loader for a library that a user has named.
pub(crate) fn loader_path(library: &str) -> String {
    // Without a slash, the loader would look everywhere but in the current folder.
    let is_here = !library.contains('/') && Path::new(library).is_file();
    if is_here { format!("./{library}") } else { library.to_owned() }
}

/// Whether `LD_PRELOAD` can hold a path. Spaces and colons separate entries, and cannot be escaped.
pub(crate) fn can_be_preloaded(path: &Path) -> bool {
    !path.to_string_lossy().contains([' ', ':'])
}

/// The user's own `LD_PRELOAD`, followed by `libraries`.
pub(crate) fn preload_list(libraries: impl IntoIterator<Item: AsRef<Path>>) -> OsString {
    let mut list = std::env::var_os(PRELOAD_VARIABLE).unwrap_or_default();
    for path in libraries {
        list.push(":");
        list.push(path.as_ref());
    }
    list
}

fn listed_by_ldd(path: &Path) -> Vec<Dependency> {
    listed_by(Command::new("ldd").arg(Path::new(".").join(path)))
}

/// Runs a command that prints libraries as `ldd` does, and returns the ones that exist.
fn listed_by(command: &mut Command) -> Vec<Dependency> {
    let listed = command.stdin(Stdio::null()).output().map_or(Vec::new(), |output| output.stdout);
    // A line is `libm.so.6 => /lib/libm.so.6 (0x00007f1c5a000000)`, or has only the path.
    let library = |line: &str| {
        let line = line.rsplit_once(" (")?.0.trim();
        let (name, file) = line.split_once(" => ").unwrap_or((line, line));
        Path::new(file).is_file().then(|| Dependency { name: name.into(), file: file.into() })
    };
    String::from_utf8_lossy(&listed).lines().filter_map(library).collect()
}
