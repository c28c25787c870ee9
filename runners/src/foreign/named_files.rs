//! The files that a shell command runs, as far as they can be found without running the command.

use std::path::{Path, PathBuf};

use allbits_os::dependencies::is_binary;

use crate::request::with_libraries;

/// Programs that run other code, whose file need not be among their arguments.
const LAUNCHERS: &str = "adb apptainer bash bazel bun busybox cargo chroot chrt cmake conda ctest \
    dash deno docker dotnet env fish flock gdb ghdl go guile java julia ksh kubectl lua luajit \
    make matlab micromamba mono mpiexec mpirun nc netcat nice ninja node nohup numactl octave \
    openocd perl php pixi podman pypy python qemu R racket Rscript ruby setarch setsid sh \
    singularity socat srun ssh stdbuf sudo taskset tclsh time timeout uv valgrind vsim wine \
    xargs xsim zsh";

/// The file that a command's first word names, directly or through `PATH`.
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
    let is_plain =
        |character: char| character.is_alphanumeric() || " _-+./:,=@%".contains(character);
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
    let name = name.split(|character: char| character == '-' || character.is_ascii_digit()).next();
    LAUNCHERS.split(' ').any(|launcher| Some(launcher) == name)
}
