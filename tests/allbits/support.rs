//! Running the binary.

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::thread;

/// The binary with arguments that are parted by spaces, and with all three streams piped.
pub fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_allbits"));
    command.args(arguments.split_whitespace());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// A shell script in which `$0` is the binary.
#[cfg(feature = "mpfr")]
pub fn shell(script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_allbits")]);
    shell.stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

/// A finished run.
pub struct Run(Output, String);

/// Runs the binary with nothing on stdin.
pub fn allbits(arguments: &str) -> Run {
    run(&mut command(arguments), b"")
}

/// Runs a command to its end, with `input` on stdin.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Run {
    let (mut child, input) = (command.spawn().unwrap(), input.as_ref());
    let stdin = child.stdin.take();
    let output = thread::scope(|scope| {
        // The child may rightly stop reading early.
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().unwrap()
    });
    Run(output, format!("{:?}", command.get_args().collect::<Vec<_>>()))
}

impl Run {
    /// What it wrote to stdout, having exited with 0.
    #[track_caller]
    pub fn bytes(self) -> Vec<u8> {
        assert_eq!(self.0.status.code(), Some(0), "{}: {}", self.1, self.stderr());
        self.0.stdout
    }

    /// The same as text.
    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// What it wrote to stdout, having exited with 1.
    #[track_caller]
    pub fn found_fault(self) -> String {
        assert_eq!(self.0.status.code(), Some(1), "{}: {}", self.1, self.stderr());
        String::from_utf8(self.0.stdout).unwrap()
    }

    /// What it wrote to stderr.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }

    /// Checks for exit 2 and a message that holds `cause`, and returns what came before on stdout.
    #[track_caller]
    pub fn fails_after(self, cause: &str) -> String {
        let message = self.stderr();
        assert_eq!(self.0.status.code(), Some(2), "{}: {message}", self.1);
        assert!(message.contains(cause), "{}: {message:?} lacks {cause:?}", self.1);
        String::from_utf8_lossy(&self.0.stdout).into_owned()
    }

    /// Checks for exit 2, a message that holds `cause`, and no output.
    #[track_caller]
    pub fn fails(self, cause: &str) {
        assert_eq!(self.fails_after(cause), "");
    }
}

/// The cells of each line of a table.
pub fn cells(table: &str) -> Vec<Vec<&str>> {
    let cells =
        |line| str::split(line, "  ").map(str::trim).filter(|cell| !cell.is_empty()).collect();
    table.lines().map(cells).collect()
}
