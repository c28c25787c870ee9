//! Child processes that never outlive their parent.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process_group, setpgid, setrlimit};

pub(crate) const SHELL: &str = "/bin/sh";

/// A shell script that waits until its stdin is closed, and then kills its own process group.
const WATCHDOG: &str = "trap '' HUP INT QUIT TERM TSTP TTIN TTOU; read -r _; kill -s KILL 0";

/// A child process in a process group of its own.
///
/// Dropping a `ChildGroup` kills the child and every process that the child has started. If the
/// parent is killed instead, a watchdog process sees its pipe close and kills the group.
#[derive(Debug)]
pub struct ChildGroup {
    /// The leader of the group, which runs [`WATCHDOG`].
    watchdog: Child,
    pub(crate) child: Child,
}

impl ChildGroup {
    /// Starts `command` in a new process group.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut watchdog = shell(WATCHDOG);
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut watchdog = watchdog.process_group(0).spawn()?;
        // Under qemu-user the watchdog may not have made its group yet. If it has, the call may fail.
        let _ = setpgid(Some(Pid::from_child(&watchdog)), None);
        match command.process_group(watchdog.id().cast_signed()).spawn() {
            Ok(child) => Ok(Self { watchdog, child }),
            Err(error) => watchdog.wait().and(Err(error)),
        }
    }

    /// Waits for the child to exit. Returns `None` if the child is still running after `timeout`.
    pub fn wait_timeout(&mut self, timeout: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if start.elapsed() < timeout => std::thread::sleep(
                    (start.elapsed() / 4)
                        .clamp(Duration::from_micros(50), Duration::from_millis(50)),
                ),
                status => return status.ok().flatten(),
            }
        }
    }

    /// Kills the child if it is still running. The rest of the group lives until it is dropped.
    pub fn kill_child(&mut self) {
        let _ = self.child.kill();
    }
}

impl Drop for ChildGroup {
    fn drop(&mut self) {
        // Each of these calls fails only for a process that is gone already.
        let _ = kill_process_group(Pid::from_child(&self.watchdog), Signal::KILL);
        self.kill_child();
        let _ = self.child.wait();
        let _ = self.watchdog.wait();
    }
}

/// A command that has the system's shell run `line`.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new(SHELL);
    command.arg("-c").arg(line);
    command
}

/// Says how a process ended, as in `exited with status 3`.
pub fn describe_exit(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("exited with status {code}"),
        (_, Some(_)) => format!("crashed with {status}"),
        _ => format!("ended with {status}"),
    }
}

/// Keeps a crash of the calling process from leaving a core file.
pub fn disable_core_dumps() -> io::Result<()> {
    Ok(setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}
