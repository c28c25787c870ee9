//! The files that a library or a program is made of, as far as that shows without running it.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Binaries that run other code, which their arguments need not name as a file.
const LAUNCHERS: &str = "adb apptainer bash bazel bun busybox cargo chroot chrt cmake conda ctest \
    dash deno docker dotnet env fish flock gdb ghdl go guile java julia ksh kubectl lua luajit \
    make matlab micromamba mono mpiexec mpirun nc netcat nice ninja node nohup numactl octave \
    openocd perl php pixi podman pypy python qemu R racket Rscript ruby setarch setsid sh \
    singularity socat srun ssh stdbuf sudo taskset tclsh time timeout uv valgrind vsim wine \
    xargs xsim zsh";

/// A shared library that the loader would load.
pub(super) struct Dependency {
    /// The name under which it is asked for, such as `libm.so.6`.
    pub name: String,
    pub file: PathBuf,
}

/// The file of a command's first word.
fn program_of(command: &str) -> Option<PathBuf> {
    let word = command.split_whitespace().next()?;
    if word.contains('/') {
        return Some(PathBuf::from(word)).filter(|path| path.is_file());
    }
    let search = std::env::var_os("PATH")?;
    std::env::split_paths(&search).map(|folder| folder.join(word)).find(|path| path.is_file())
}

/// The program or script that a command starts with, and its libraries.
pub(super) fn of_command(command: &str) -> Vec<PathBuf> {
    program_of(command).map_or_else(Vec::new, with_libraries)
}

/// Whether a command is one binary with plain arguments, so that [`of_command`] lists all its code.
pub(super) fn is_one_binary(command: &str) -> bool {
    let is_plain = |letter: char| letter.is_alphanumeric() || " _-+./:,=@%".contains(letter);
    let names_a_file = |word: &str| {
        word.contains('/') || word.split(['=', ',', ':', '@']).any(|part| Path::new(part).is_file())
    };
    let mut words = command.split_whitespace();
    command.chars().all(is_plain)
        && words.next().is_some_and(|first| !first.contains('='))
        && !words.any(names_a_file)
        && program_of(command).is_some_and(|program| is_binary(&program) && !is_launcher(&program))
}

fn is_launcher(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    // A version or an architecture may follow, as in python3.12 and qemu-aarch64.
    let name = name.split(|letter: char| letter == '-' || letter.is_ascii_digit()).next();
    LAUNCHERS.split(' ').any(|launcher| Some(launcher) == name)
}

/// Whether a file is ELF, or Mach-O for one or several architectures.
fn is_binary(path: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && [b"\x7FELF", b"\xCF\xFA\xED\xFE", b"\xCA\xFE\xBA\xBE"].contains(&&magic)
}

/// A file and, if it is a binary and the system has `ldd`, its libraries.
pub(crate) fn with_libraries(path: PathBuf) -> Vec<PathBuf> {
    let libraries = if is_binary(&path) { listed_by_ldd(&path) } else { Vec::new() };
    [path].into_iter().chain(libraries.into_iter().map(|library| library.file)).collect()
}

/// What the loader is given for the `PATH` of `lib:`.
pub(super) fn loader_path(path: &str) -> String {
    // Without a slash, the loader would look everywhere but here.
    let is_here = !path.contains('/') && Path::new(path).is_file();
    if is_here { format!("./{path}") } else { path.to_owned() }
}

/// What a program that is linked to a library loads, in the order in which symbols are looked up.
/// Only glibc lists more than the library's own file.
pub(super) fn of_library(path: &str) -> Vec<Dependency> {
    let name = loader_path(path);
    let mut listed = Vec::new();
    if cfg!(target_env = "gnu") && can_be_preloaded(Path::new(&name)) {
        // The loader lists what it would load, and stops there. That is quicker than `ldd`.
        let mut shell = Command::new("/bin/sh");
        shell.env("LD_TRACE_LOADED_OBJECTS", "1").env("LD_PRELOAD", preloads([&name]));
        listed = listed_by(&mut shell);
    }
    if Path::new(&name).is_file() && !listed.iter().any(|library| library.name == name) {
        listed = listed_by_ldd(Path::new(&name));
        listed.insert(0, Dependency { file: PathBuf::from(&name), name });
    }
    listed
}

/// Spaces and colons part the entries of `LD_PRELOAD`, and cannot be escaped.
pub(super) fn can_be_preloaded(path: &Path) -> bool {
    !path.to_string_lossy().contains([' ', ':'])
}

/// The user's own `LD_PRELOAD`, followed by more libraries.
pub(super) fn preloads(more: impl IntoIterator<Item: AsRef<Path>>) -> OsString {
    let mut list = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    for path in more {
        list.push(":");
        list.push(path.as_ref());
    }
    list
}

fn listed_by_ldd(path: &Path) -> Vec<Dependency> {
    listed_by(Command::new("ldd").arg(Path::new(".").join(path)))
}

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
