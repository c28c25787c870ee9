//! The published sets, which are built into every program.

use allbits_float::{Format, InputKind, Inputs, Job, Profile, Rules};
use include_dir::{Dir, include_dir};

use crate::block_file::SetReader;
use crate::manifest::{self, ManifestRow};
use crate::{BlockDigest, Content, DigestFile, Table, VectorFile};

static GOLDEN: Dir = include_dir!("$CARGO_MANIFEST_DIR/golden");

/// The panic message for a damaged built-in file. The test suite reads every one of them.
const INTACT: &str = "the built-in sets are intact";

fn open(name: &str) -> Option<SetReader> {
    GOLDEN
        .get_file(name)
        .map(|file| SetReader::embedded(file.path(), file.contents()).expect(INTACT))
}

/// The manifest's row for each published file.
pub fn manifest() -> Vec<ManifestRow> {
    manifest::parse(GOLDEN.get_file(manifest::FILE_NAME).expect(INTACT).contents()).expect(INTACT)
}

/// Every value of a job, if it is published in full.
pub fn table(job: Job) -> Option<Table> {
    let reader = open(&Content::Values.file_name(&Inputs::new(job, InputKind::All).ok()?))?;
    Some(VectorFile::new(reader).and_then(|file| Table::load(&file)).expect(INTACT))
}

fn digest_file(inputs: &Inputs) -> Option<DigestFile> {
    open(&Content::Digests(Vec::new()).file_name(inputs))
        .map(|reader| DigestFile::new(reader).expect(INTACT))
}

/// The digests of each block's answers, if they are published for these rules.
pub fn digests(inputs: &Inputs, rules: Rules) -> Option<Vec<BlockDigest>> {
    let file = digest_file(inputs)?;
    let column =
        file.rules().iter().position(|&listed| same_digests(inputs.job(), listed, rules))?;
    Some(file.read_all().expect(INTACT).iter().map(|block| block.answers[column]).collect())
}

/// The digest of each block's unrounded values, if they are published.
pub fn value_digests(inputs: &Inputs) -> Option<Vec<u64>> {
    Some(digest_file(inputs)?.read_all().expect(INTACT).iter().map(|block| block.values).collect())
}

/// Whether two sets of rules give a job the same digests. NaN bits are blanked, so profiles that
/// differ in nothing else share them.
pub fn same_digests(job: Job, one: Rules, other: Rules) -> bool {
    let plainest = |rules: Rules| {
        let own = rules.profile.row();
        let ieee = Profile::Ieee.row();
        let only_nan_bits_differ = job.to().layout().is_some_and(|layout| layout.nan().is_some())
            && (own.flush_flags, own.invalid_product_beats_nan, own.clamps_overflow)
                == (ieee.flush_flags, ieee.invalid_product_beats_nan, ieee.clamps_overflow)
            && !(own.scales_by_magnitude && job.to() == Format::E8M0);
        if only_nan_bits_differ { Rules { profile: Profile::Ieee, ..rules } } else { rules }
    };
    plainest(one) == plainest(other)
}
