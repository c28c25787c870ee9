//! Child processes that never outlive their owner.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group, setpgid};

/// Waits until nobody can write to it, and then kills its process group.
const KEEPER: &str = "trap '' HUP INT QUIT TERM TSTP TTIN TTOU; read -r _; kill -s KILL 0";

/// A child in a process group of its own, which is killed with all that it has started when this
/// is dropped. If this process is killed instead, the group's leader sees its pipe close and does it.
pub(super) struct Supervised {
    keeper: Child,
    pub child: Child,
}

impl Supervised {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut keeper = shell(KEEPER);
        keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut keeper = keeper.process_group(0).spawn()?;
        // Under qemu-user the keeper may not have made its group yet. If it has, this may fail.
        let _ = setpgid(Some(Pid::from_child(&keeper)), None);
        match command.process_group(keeper.id().cast_signed()).spawn() {
            Ok(child) => Ok(Self { keeper, child }),
            Err(error) => keeper.wait().and(Err(error)),
        }
    }

    /// How the child ended, unless it is still running after `patience`.
    pub fn ending(&mut self, patience: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if start.elapsed() < patience => std::thread::sleep(
                    (start.elapsed() / 4)
                        .clamp(Duration::from_micros(50), Duration::from_millis(50)),
                ),
                status => return status.ok().flatten(),
            }
        }
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        // Each of these fails only for a process that is gone already.
        let _ = kill_process_group(Pid::from_child(&self.keeper), Signal::KILL);
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = self.keeper.wait();
    }
}

/// A command line for the system's shell.
pub(super) fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}

/// As in `exited with status 3`.
pub(super) fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("exited with status {code}"),
        (_, Some(_)) => format!("crashed with {status}"),
        _ => format!("ended with {status}"),
    }
}
