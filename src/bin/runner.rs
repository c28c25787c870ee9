//! Audits a target against the correct answers.

fn main() -> std::process::ExitCode {
    allbits::cli::runner::main(std::env::args_os().collect(), None).into()
}
