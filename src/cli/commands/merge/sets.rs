//! Merging the shards of `allbits gen`.

use std::fs;
use std::path::{Path, PathBuf};

use allbits_vectors::{Shards, find_shards, manifest};
use anyhow::Result;
use indicatif::DecimalBytes;

use crate::cli::exit::{self, Outcome};
use crate::cli::interrupt::Interrupt;
use crate::cli::output::make_folder;
use crate::cli::progress;

pub(super) fn merge(paths: &[PathBuf], out: &Path) -> Result<Outcome> {
    let found = paths.iter().map(|path| find_shards(path)).collect::<Result<Vec<_>, _>>()?;
    let shards = Shards::open(&found.concat())?;
    // Damage is found while a set is copied, but by then the sets before it would be written.
    if shards.headers().len() > 1 {
        shards.check()?;
    }
    let new_folders: Vec<_> = out.ancestors().take_while(|folder| !folder.exists()).collect();
    make_folder(out)?;
    let written = write(&shards, out);
    if written.is_err() {
        // This removes only empty ones.
        let _ = new_folders.into_iter().try_for_each(fs::remove_dir);
    }
    written.map(|()| Outcome::Pass)
}

fn write(shards: &Shards, out: &Path) -> Result<()> {
    let (interrupt, mut has_changed) = (Interrupt::watch()?, false);
    let written = shards.headers().enumerate().try_for_each(|(set, header)| {
        let (path, inputs) = (out.join(header.file_name()), &header.inputs);
        let bar = progress::bar(inputs.job().to_string(), inputs.count());
        let size = shards.write(set, &path, |cases| {
            bar.inc(cases);
            interrupt.check(path.display())
        })?;
        drop(bar);
        has_changed = true;
        exit::say(format_args!("{}: {}, {}", path.display(), inputs.coverage(), DecimalBytes(size)))
    });
    // After a failure too, since a stale manifest would condemn the files that did change.
    let listed = if has_changed { manifest::update(out, shards.has_manifest()) } else { Ok(()) };
    written.and(listed.map_err(Into::into))
}
