//! What has to be the same for two runs to be parts of one audit.

use std::fmt::Display;
use std::path::Path;

use allbits_vectors::hash::hash_of;
use serde::{Deserialize, Serialize};

use crate::stored::{file_hash, pack};
use crate::{Error, Host, Request, TargetInfo};

/// Rises with each change in what shards and checkpoints hold, or in how pieces are dealt.
const LAYOUT: u32 = 3;

/// Each with its name for a message.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Terms(Vec<(String, String)>);

/// As in `allbits 0.2.0 (layout 3) with MPFR`.
pub(crate) fn program(host: &dyn Host) -> String {
    let job = allbits_float::Job::new(allbits_float::Format::FP16, allbits_float::Op::Exp, None);
    let with = if host.reference(job.expect("a job")).is_some() { "with" } else { "without" };
    format!("allbits {} (layout {LAYOUT}) {with} MPFR", env!("CARGO_PKG_VERSION"))
}

impl Terms {
    pub fn add(&mut self, name: impl Into<String>, value: impl Display) {
        self.0.push((name.into(), value.to_string()));
    }

    /// Every option that a result depends on.
    pub fn add_options(&mut self, request: &Request) {
        fn list(values: impl IntoIterator<Item: Display>) -> String {
            let names: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
            if names.is_empty() { "not given".to_owned() } else { names.join(",") }
        }
        // Without `..`, so that a new option cannot be forgotten.
        let Request {
            formats,
            ops,
            to,
            rounds,
            daz,
            ftz,
            saturate,
            tininess,
            profile,
            text,
            skip_absent: _,
            expect,
            strict_nan,
            any_nan,
            max_ulp,
            max_abs,
            max_rel,
            tolerance,
            baseline,
            inputs,
            operands: [a, b, c],
            container,
            reading,
            vectors,
            csv_rows,
            plots,
            depends: _,
            ledger: _,
        } = request;
        let options = [
            ("--format", list(formats)),
            ("--op", list(ops)),
            ("--to", list(to)),
            ("--round", list(rounds)),
            ("--daz", list(daz)),
            ("--ftz", list(ftz)),
            ("--saturate", list([saturate])),
            ("--tininess", list(tininess)),
            ("--profile", list(profile)),
            ("--probe", list(text)),
            ("--expect", list(expect)),
            ("--strict-nan", list([strict_nan])),
            ("--any-nan", list([any_nan])),
            ("--max-ulp", list(max_ulp)),
            ("--max-abs", list(max_abs)),
            ("--max-rel", list(max_rel)),
            ("--tolerance", list(tolerance)),
            ("--baseline", list(baseline.iter().map(|baseline| short(hash_of(&pack(baseline)))))),
            ("--inputs", list(inputs.map(|kind| kind.label()))),
            ("--a", list(a)),
            ("--b", list(b)),
            ("--c", list(c)),
            ("--container", format!("{container:?}").to_lowercase()),
            ("--values or --patterns", list(reading.option())),
            ("--column", list(&reading.columns)),
            ("--vectors", list(vectors.iter().map(|path| path.display()))),
            ("--csv-rows", list([csv_rows])),
            ("--html", list([plots])),
        ];
        options.into_iter().for_each(|(name, value)| self.add(name, value));
    }

    /// Two cards of one model are the same target.
    pub fn add_target(&mut self, TargetInfo { name, description, details }: &TargetInfo) {
        self.add("the target", if name.starts_with("cuda:") { "cuda" } else { name });
        details.iter().for_each(|(key, text)| self.add(format!("the target's {key}"), text));
        self.add("the target's description", description);
    }

    /// The contents of a target's file.
    pub fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let name = path.file_name().unwrap_or_default().display();
        self.add(format!("the hash of {name}"), short(file_hash(path)?));
        Ok(())
    }

    pub fn extend(&mut self, more: &Self) {
        self.0.extend_from_slice(&more.0);
    }

    /// The first that differs, as in ``--op is `mul` in one and `div` in the other``.
    pub fn difference(&self, other: &Self, [here, there]: [&str; 2]) -> Option<String> {
        let unlike = self.0.iter().zip(&other.0).find(|(own, other)| own != other);
        match unlike {
            Some(((name, own), (same, other))) if name == same => {
                Some(format!("{name} is `{own}` {here} and `{other}` {there}"))
            }
            None if self.0.len() == other.0.len() => None,
            _ => {
                Some("the targets, or the files that they are made of, are not the same".to_owned())
            }
        }
    }
}

/// 96 bits.
fn short(mut hash: String) -> String {
    hash.truncate(24);
    hash
}
