//! Generates, explains and checks vectors.

fn main() -> std::process::ExitCode {
    allbits::cli::commands::main(std::env::args_os().collect()).into()
}
