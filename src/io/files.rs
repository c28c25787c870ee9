//! Keeps a command from writing to a file that it reads, or to one file twice.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use allbits_os::file::FileId;
use allbits_os::stdio;
use allbits_vectors::{find_files, manifest};
use anyhow::{Result, bail};

/// Identifies a file, whichever path names it. Pipes and devices have no identity here, since
/// writing to them destroys no data.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    Existing(FileId),
    /// The resolved path of a file that does not exist yet.
    Absent(PathBuf),
}

impl Identity {
    pub fn of(path: &Path) -> Option<Self> {
        if let Ok(file) = path.metadata() {
            return Self::of_existing(&file);
        }
        // The file's folder may not exist yet either.
        let path = std::path::absolute(path).ok()?;
        let resolve =
            |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
        path.ancestors().find_map(resolve).map(Self::Absent)
    }

    fn of_stream(stream: io::Result<File>) -> Option<Self> {
        Self::of_existing(&stream.ok()?.metadata().ok()?)
    }

    fn of_existing(file: &Metadata) -> Option<Self> {
        file.is_file().then(|| Self::Existing(FileId::of(file)))
    }
}

/// A file that a command reads or writes.
struct FileUse {
    path: PathBuf,
    /// What the file is to the command, as in `the baseline`.
    role: &'static str,
    /// Whether stdout may go to this file too, because the output is then written through stdout.
    shares_stdout: bool,
}

/// The files of one command. Stdin, stdout and the program's own file are always among them.
#[derive(Default)]
pub struct Files {
    inputs: Vec<FileUse>,
    outputs: Vec<FileUse>,
}

impl Files {
    /// Adds files that have to stay as they are.
    pub fn read(&mut self, paths: impl IntoIterator<Item: Into<PathBuf>>, role: &'static str) {
        self.inputs.extend(uses(paths, role, false));
    }

    /// Adds each file that a word of a shell command names. A word that names a file by chance
    /// does little harm: that file is only refused as an output.
    pub fn read_named_in(&mut self, command: &str, role: &'static str) {
        let is_break = |letter: char| letter.is_whitespace() || "|&;<>()=,:#'\"`".contains(letter);
        let words = command.split(is_break).chain(command.split(['\'', '"']));
        self.read(words.filter(|word| Path::new(word).is_file()), role);
    }

    /// Adds a vector file, or a folder's vector files and manifest.
    pub fn read_sets(&mut self, path: &Path) {
        // If there are no vector files, the code that opens them reports the error.
        self.read(find_files(path).unwrap_or_default(), "a vector set");
        self.read([path.join(manifest::FILE_NAME)], "the manifest of the vector sets");
    }

    /// Adds files that are written through an [`super::output::Output`].
    pub fn write(&mut self, paths: impl IntoIterator<Item: Into<PathBuf>>, role: &'static str) {
        self.outputs.extend(uses(paths, role, true));
    }

    /// Adds files that are replaced whole, so that stdout cannot go there too.
    pub fn replace(&mut self, paths: impl IntoIterator<Item: Into<PathBuf>>, role: &'static str) {
        self.outputs.extend(uses(paths, role, false));
    }

    /// The files that are written or replaced.
    pub fn outputs(&self) -> impl Iterator<Item = &Path> {
        self.outputs.iter().map(|output| &*output.path)
    }

    /// Refuses an output that is also an input or another output, under whatever name.
    pub fn check(&self) -> Result<()> {
        let program: Vec<_> = uses(std::env::current_exe(), "this program", false).collect();
        let stdin = Identity::of_stream(stdio::duplicate_stdin());
        let stdout = Identity::of_stream(stdio::duplicate_stdout());
        let mut roles: HashMap<_, _> =
            stdin.map(|file| (file, "read as stdin")).into_iter().collect();
        if stdout.as_ref().is_some_and(|stdout| roles.contains_key(stdout)) {
            bail!("stdin and stdout are the same file: redirect the output to another");
        }
        let inputs = self.inputs.iter().chain(&program).map(|input| (input, false));
        for (file, is_output) in inputs.chain(self.outputs.iter().map(|output| (output, true))) {
            let Some(identity) = Identity::of(&file.path) else { continue };
            let (name, role) = (file.path.display(), file.role);
            if !file.shares_stdout && Some(&identity) == stdout.as_ref() {
                bail!(
                    "{name} is {role}, and also where stdout goes: redirect that to another file"
                );
            }
            if let Some(other) = roles.get(&identity).filter(|_| is_output) {
                bail!("{name} is {other}: name another file");
            }
            roles.entry(identity).or_insert(role);
        }
        Ok(())
    }
}

fn uses(
    paths: impl IntoIterator<Item: Into<PathBuf>>,
    role: &'static str,
    shares_stdout: bool,
) -> impl Iterator<Item = FileUse> {
    paths.into_iter().map(move |path| FileUse { path: path.into(), role, shares_stdout })
}
