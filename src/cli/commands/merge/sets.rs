//! Joins the shards of `allbits gen`.

use std::fs;
use std::path::PathBuf;

use allbits_vectors::{Shards, find_shards};
use anyhow::Result;
use indicatif::DecimalBytes;

use crate::cli::exit::{self, Outcome};
use crate::cli::set_folder::SetFolder;
use crate::io::files::Files;
use crate::io::interrupt::Interrupt;
use crate::io::output::make_folder;
use crate::terminal::progress;

pub(super) fn merge(paths: &[PathBuf], folder: &SetFolder) -> Result<Outcome> {
    let found = paths.iter().map(|path| find_shards(path)).collect::<Result<Vec<_>, _>>()?.concat();
    let shards = Shards::open(&found)?;
    let out = folder.path;
    let sets: Vec<_> = shards.headers().map(|header| out.join(header.file_name())).collect();
    let mut files = Files::default();
    files.read(&found, "a shard");
    folder.check(&sets, files)?;
    for (set, path) in sets.iter().enumerate() {
        folder
            .refuse_other(path, "the set that the shards hold", || shards.agree_with(set, path))?;
    }
    // Damage is found while a set is copied, but by then the sets before it would be written.
    if shards.headers().len() > 1 {
        shards.check()?;
    }
    let new_folders: Vec<_> = out.ancestors().take_while(|folder| !folder.exists()).collect();
    make_folder(out)?;
    let written = write(&shards, &sets, folder);
    if written.is_err() {
        // `remove_dir` leaves a folder that is not empty.
        let _ = new_folders.into_iter().try_for_each(fs::remove_dir);
    }
    written.map(|()| Outcome::Pass)
}

fn write(shards: &Shards, sets: &[PathBuf], folder: &SetFolder) -> Result<()> {
    let interrupt = Interrupt::watch()?;
    let mut done = 0;
    let written = shards.headers().enumerate().try_for_each(|(set, header)| {
        let path = &sets[set];
        let inputs = &header.inputs;
        let bar = progress::bar(inputs.job().to_string(), inputs.count());
        let size = shards.write(set, path, |cases| {
            bar.inc(cases);
            interrupt.check(path.display())
        })?;
        drop(bar);
        done += 1;
        exit::say(format_args!("{}: {}, {}", path.display(), inputs.coverage(), DecimalBytes(size)))
    });
    // The manifest is updated even after a failure, or the sets that were written would not verify.
    let listed = folder.update_manifest(&sets[..done], shards.has_manifest());
    written.and(listed)
}
