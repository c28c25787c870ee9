//! Merging the shards of `allbits gen`.

use std::fs;
use std::path::PathBuf;

use allbits_vectors::{Shards, find_shards};
use anyhow::Result;
use indicatif::DecimalBytes;

use crate::cli::exit::{self, Outcome};
use crate::cli::files::Files;
use crate::cli::interrupt::Interrupt;
use crate::cli::output::make_folder;
use crate::cli::progress;
use crate::cli::set_folder::SetFolder;

pub(super) fn merge(paths: &[PathBuf], folder: &SetFolder) -> Result<Outcome> {
    let found = paths.iter().map(|path| find_shards(path)).collect::<Result<Vec<_>, _>>()?.concat();
    let (shards, out) = (Shards::open(&found)?, folder.path);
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
        // This removes only empty ones.
        let _ = new_folders.into_iter().try_for_each(fs::remove_dir);
    }
    written.map(|()| Outcome::Pass)
}

fn write(shards: &Shards, sets: &[PathBuf], folder: &SetFolder) -> Result<()> {
    let (interrupt, mut done) = (Interrupt::watch()?, 0);
    let written = shards.headers().enumerate().try_for_each(|(set, header)| {
        let (path, inputs) = (&sets[set], &header.inputs);
        let bar = progress::bar(inputs.job().to_string(), inputs.count());
        let size = shards.write(set, path, |cases| {
            bar.inc(cases);
            interrupt.check(path.display())
        })?;
        drop(bar);
        done += 1;
        exit::say(format_args!("{}: {}, {}", path.display(), inputs.coverage(), DecimalBytes(size)))
    });
    // After a failure too, since a stale manifest would condemn the files that did change.
    let listed = folder.update_manifest(&sets[..done], shards.has_manifest());
    written.and(listed)
}
