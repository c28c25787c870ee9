//! Where bulk data goes: stdout, a device or pipe, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use allbits_os::file::FileId;
use allbits_os::{disk, pipe, stdio};
use allbits_vectors::AtomicFile;
use anyhow::{Context, Result};

use super::interrupt::Interrupt;
use super::is_closed_pipe;

/// Makes a folder and those above it, if they are missing.
pub fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot make the folder {}", path.display()))
}

/// An open destination. A file is discarded unless [`Output::finish`] is reached.
pub struct Output {
    name: String,
    sink: Sink,
}

enum Sink {
    /// A stream or a device, which is written in place and never replaced.
    Stream(File),
    Atomic {
        file: AtomicFile,
        interrupt: Interrupt,
    },
}

impl Output {
    /// Opens `path`, or stdout for none and for `-`.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let path = path.filter(|&path| path != Path::new("-"));
        let name = path.map_or("the output".into(), |path| path.display().to_string());
        let sink = Sink::open(path).with_context(|| format!("cannot write {name}"))?;
        let output = Self { name, sink };
        pipe::enlarge_buffer(output.file());
        Ok(output)
    }

    /// Fails as [`Output::open`] would, but leaves nothing behind and no signal caught.
    pub fn check(path: &Path) -> Result<()> {
        let checked = match path.metadata().ok() {
            Some(old) if old.permissions().readonly() => Err(ErrorKind::PermissionDenied.into()),
            // Opening a pipe and closing it again would end its reader.
            Some(old) if !old.is_file() && !old.is_dir() => Ok(()),
            _ if path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                Err(ErrorKind::IsADirectory.into())
            }
            _ => AtomicFile::create(path).map(drop),
        };
        checked.with_context(|| format!("cannot write {}", path.display()))
    }

    fn file(&self) -> &File {
        match &self.sink {
            Sink::Stream(file) => file,
            Sink::Atomic { file, .. } => file.file(),
        }
    }

    /// Whether the output goes to a terminal.
    pub fn is_terminal(&self) -> bool {
        self.file().is_terminal()
    }

    /// How many more bytes fit, if they go to a disk.
    pub fn room(&self) -> Option<u64> {
        disk::free_bytes_for(self.file())
    }

    /// Appends bytes, unbuffered.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        if let Sink::Atomic { interrupt, .. } = &self.sink {
            interrupt.check(&self.name)?;
        }
        self.file().write_all(bytes).with_context(|| format!("cannot write {}", self.name))
    }

    /// Completes the output. A file appears under its name only now.
    pub fn finish(self) -> Result<()> {
        match self.sink {
            Sink::Stream(_) => Ok(()),
            Sink::Atomic { file, .. } => {
                file.commit().with_context(|| format!("cannot write {}", self.name))
            }
        }
    }
}

impl Sink {
    fn open(path: Option<&Path>) -> io::Result<Self> {
        // A copy of the descriptor avoids stdout's line buffer, which searches every byte.
        let stdout = stdio::duplicate_stdout()?;
        let Some(path) = path else { return Ok(Self::Stream(stdout)) };
        match path.metadata().ok() {
            // The path may lead to stdout's own file, which the shell may have opened to append to.
            Some(old) if FileId::of(&old) == FileId::of(&stdout.metadata()?) => {
                Ok(Self::Stream(stdout))
            }
            Some(old) if !old.is_file() => File::options().write(true).open(path).map(Self::Stream),
            Some(old) if old.permissions().readonly() => Err(ErrorKind::PermissionDenied.into()),
            old => {
                let interrupt = Interrupt::watch()?;
                let file = AtomicFile::create(path)?;
                if let Some(old) = old {
                    // Not every file system has permissions.
                    let _ = file.file().set_permissions(old.permissions());
                }
                Ok(Self::Atomic { file, interrupt })
            }
        }
    }
}

/// Writes a whole file of a report.
pub fn write_file(path: &Path, write: impl FnOnce(&Output) -> Result<()>) -> Result<()> {
    let output = Output::open(Some(path))?;
    match write(&output).and_then(|()| output.finish()) {
        // A closed pipe, as an error, would end the run with status 0 whatever the verdict.
        Err(error) if is_closed_pipe(&error) => Ok(()),
        written => written,
    }
}
