//! What the tests, the fuzz checks and the bench share: second opinions, and faults to find.

#[cfg(feature = "mpfr")]
pub mod apfloat;
#[cfg(feature = "mpfr")]
pub mod oracle;
pub mod plain;
pub mod planted;
#[cfg(feature = "audit")]
pub mod suspect;

use allbits_float::Job;

/// A job that is written as `fp16 add` or `bf16 mul fp32`.
pub fn job(text: &str) -> Job {
    let words: Vec<_> = text.split(' ').collect();
    let to = words.get(2).map(|name| name.parse().unwrap());
    Job::new(words[0].parse().unwrap(), words[1].parse().unwrap(), to).unwrap()
}
