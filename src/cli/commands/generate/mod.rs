//! `allbits gen`: writes vector files, or a shard of them.

mod choice;

use std::path::PathBuf;

use allbits_float::group_digits;
use allbits_gen::{Assignment, Generator, Made, Manner, Stretch};
use allbits_vectors::{Content, Outline};
use anyhow::Result;
use clap::Args;
use indicatif::DecimalBytes;

use crate::cli::cost::Cost;
use crate::cli::disk;
use crate::cli::exit::{self, Outcome};
use crate::cli::files::Files;
use crate::cli::interrupt::Interrupt;
use crate::cli::options::{ShardOptions, ThreadOptions};
use crate::cli::output::make_folder;
use crate::cli::progress;
use crate::cli::set_folder::SetFolder;
use choice::SetOptions;

/// Cases in each piece that the cost is estimated from: a block of values.
const COST_PIECE: u64 = Content::Values.block_cases();

#[derive(Args, Debug)]
pub(super) struct Generate {
    /// The folder to write to; it is made if it is missing
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Make every file again, and replace any other of its name (default: keep finished files,
    /// resume unfinished ones, and refuse to replace anything else)
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    sets: SetOptions,
    #[command(flatten)]
    threads: ThreadOptions,
    #[command(flatten)]
    shard: ShardOptions,
}

impl Generate {
    pub(super) fn run(self) -> Result<Outcome> {
        self.threads.start()?;
        let sets = self.sets.sets()?.into_iter();
        let generators: Vec<_> =
            sets.map(|(inputs, content)| Generator::new(inputs, content)).collect();
        let has_manifest = self.sets.follow_catalogue();
        let Some(shard) = self.shard.shard else {
            let files: Vec<_> = generators
                .iter()
                .map(|generator| Assignment::whole(generator, &self.out))
                .collect();
            let sets: Vec<_> = files.iter().map(|file| file.path().to_owned()).collect();
            self.folder().check(&sets, Files::default())?;
            let (interrupt, mut done) = (self.prepare(&files)?, 0);
            let written = files.iter().zip(&generators).try_for_each(|(file, generator)| {
                let inputs = &generator.header().inputs;
                self.write(file, inputs.job().to_string(), inputs.coverage(), &interrupt)
                    .map(|()| done += 1)
            });
            // After a failure too, since a stale manifest would condemn the files that did change.
            let listed = self.folder().update_manifest(&sets[..done], has_manifest);
            return written.and(listed).map(|()| Outcome::Pass);
        };
        let file = Assignment::shard(&generators, shard, has_manifest, &self.out)?;
        let mut files = Files::default();
        files.replace([file.path()], "the shard");
        files.check()?;
        let interrupt = self.prepare(std::slice::from_ref(&file))?;
        let label = format!("shard {shard}");
        let coverage = format!("{label}, {} cases", group_digits(file.cases()));
        self.write(&file, label, coverage, &interrupt).map(|()| Outcome::Pass)
    }

    fn folder(&self) -> SetFolder<'_> {
        SetFolder { path: &self.out, force: self.force }
    }

    /// A damaged copy of the same file may be replaced, since nothing is lost with it.
    fn refuse_other(&self, file: &Assignment) -> Result<()> {
        let is_same = || file.outline().begins(file.path());
        self.folder().refuse_other(file.path(), "what this command makes", is_same)
    }

    fn manner(&self) -> Manner {
        Manner { afresh: self.force, granted_threads: self.threads.granted() }
    }

    /// Says what the run takes, and makes its folder.
    fn prepare(&self, files: &[Assignment]) -> Result<Interrupt> {
        files.iter().try_for_each(|file| self.refuse_other(file))?;
        let work: Vec<_> = files.iter().flat_map(|file| file.likely_work(self.manner())).collect();
        let cost = work.iter().map(|stretch| self.cost_of(stretch)).sum::<Result<Cost>>()?;
        cost.announce("gen", disk::room(&self.out))?;
        if let Some(longest) = work.iter().max_by_key(|stretch| stretch.cases().count()) {
            self.mention_idle_threads(longest);
        }
        make_folder(&self.out)?;
        Ok(Interrupt::watch()?)
    }

    fn cost_of(&self, stretch: &Stretch) -> Result<Cost> {
        let (generator, cases) = (stretch.generator, stretch.cases());
        let cost = Cost::measure(cases.end - cases.start, COST_PIECE, |piece| {
            let block = generator.block(cases.start + piece.start..cases.start + piece.end)?;
            Ok(block.payload.len() as u64)
        })?;
        let blocks = cost.bytes / (generator.header().content.block_cases() / COST_PIECE);
        let index = Outline::index_bytes(stretch.blocks.end - stretch.blocks.start);
        let threads = stretch.allowance(self.manner()).threads();
        Ok(Cost { bytes: blocks + index, ..cost.on_at_most(threads) })
    }

    fn mention_idle_threads(&self, stretch: &Stretch) {
        let (allowance, cores) = (stretch.allowance(self.manner()), rayon::current_num_threads());
        let is_long = stretch.blocks.end - stretch.blocks.start > cores as u64;
        if self.threads.threads.is_none() && is_long && allowance.threads() < cores {
            exit::note(format_args!(
                "gen: using {} threads, to stay under 256 MB; --threads {cores} uses every core",
                allowance.threads()
            ));
        }
    }

    fn write(
        &self,
        file: &Assignment,
        label: String,
        coverage: String,
        interrupt: &Interrupt,
    ) -> Result<()> {
        let (path, cases) = (file.path().display(), file.cases());
        interrupt.check(&path)?;
        // Another run may have made it since this one began.
        self.refuse_other(file)?;
        let bar = progress::bar(label, cases);
        let Made { size, resumed_cases } = file.write(self.manner(), |left| {
            let is_first = bar.position() == 0;
            bar.set_position(cases - left);
            if is_first {
                bar.reset_eta();
            }
            interrupt.check(format_args!("{path}, which the same command resumes,"))
        })?;
        drop(bar);
        let mut facts = vec![coverage, DecimalBytes(size).to_string()];
        match resumed_cases {
            None => facts.push("already there, and its checksums hold".to_owned()),
            Some(0) => {}
            Some(done) => facts.push(format!("resumed after {} cases", group_digits(done))),
        }
        if resumed_cases.is_some() && file.checks_published_digests() {
            facts.push("matches the published digests".to_owned());
        }
        exit::say(format_args!("{path}: {}", facts.join(", ")))
    }
}
