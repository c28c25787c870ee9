//! `allbits list`: the tables of names.

use std::io;

use allbits_float::{Family, Format, FormatRow, Op, Profile, Round, Value};
use allbits_vectors::published;
use anyhow::Result;
use clap::{Args, ValueEnum};
use indicatif::DecimalBytes;

use crate::cli::exit::Outcome;
use crate::cli::table::{self, Rows, row};

#[derive(Args, Debug)]
pub struct List {
    /// What to list
    #[arg(ignore_case = true)]
    kind: Topic,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Topic {
    /// The formats, for --format and --to
    Formats,
    /// The operations, for --op
    #[value(alias = "operations")]
    Ops,
    /// The rounding modes, for --round
    #[value(alias = "rounding")]
    Modes,
    /// The profiles, for --profile
    Profiles,
    /// The published vector sets, which are built in
    Sets,
}

impl List {
    pub fn run(self) -> Result<Outcome> {
        let rows = match self.kind {
            Topic::Formats => formats(),
            Topic::Ops => ops(),
            Topic::Modes => modes(),
            Topic::Profiles => profiles(),
            Topic::Sets => sets(),
        };
        table::write(&mut io::stdout().lock(), &rows)?;
        Ok(Outcome::Pass)
    }
}

const NOTHING: &str = "-";

fn spellings(aliases: &[&str]) -> String {
    if aliases.is_empty() { NOTHING.into() } else { aliases.join(", ") }
}

fn formats() -> Rows {
    let describe = |&FormatRow { format, name, aliases, summary }: &FormatRow| {
        let [fields, bias, largest] = match format.layout() {
            Some(layout) => {
                let sign = u32::from(layout.sign_bit() != 0);
                let largest = Value::of(format, layout.max_finite()).to_f64();
                [
                    format!("{sign}-{}-{}", layout.exponent_bits, layout.fraction_bits),
                    layout.bias.to_string(),
                    if largest < 1e6 { largest.to_string() } else { format!("{largest:.4e}") },
                ]
            }
            None => [NOTHING; 3].map(String::from),
        };
        let bits = if format.bits() == 0 { NOTHING.into() } else { format.bits().to_string() };
        row![name, bits, fields, bias, largest, summary, spellings(aliases)]
    };
    let mut rows = vec![row!["format", "bits", "layout", "bias", "largest", "meaning", "also"]];
    rows.extend(Format::TABLE.iter().map(describe));
    let any = "IEEE-style, with E from 2 to 8 and M from 1 to 23";
    rows.push(row!["ieee-E-M", "1+E+M", "1-E-M", NOTHING, NOTHING, any, NOTHING]);
    rows
}

fn ops() -> Rows {
    let mut rows = vec![row!["op", "operands", "family", "result", "also"]];
    rows.extend(Op::ALL.iter().map(|op| op.row()).map(|op| {
        let family = format!("{:?}", op.family).to_lowercase();
        let operands = if op.family == Family::Matrix {
            "2n+1".into()
        } else {
            op.signature.default_arity().to_string()
        };
        row![op.name, operands, family, op.summary, spellings(op.aliases)]
    }));
    rows
}

fn modes() -> Rows {
    let mut rows = vec![row!["mode", "rounds", "also"]];
    rows.extend(
        Round::ALL.iter().map(|mode| row![mode, mode.row().summary, spellings(mode.row().aliases)]),
    );
    rows
}

fn profiles() -> Rows {
    let mut rows = vec![row!["profile", "mode", "tininess", "meaning", "also"]];
    rows.extend(Profile::ALL.iter().map(|profile| profile.row()).map(|profile| {
        let also = spellings(profile.aliases);
        row![profile.name, profile.round, profile.tininess, profile.summary, also]
    }));
    rows
}

fn sets() -> Rows {
    let mut rows = vec![row!["set", "size", "coverage", "derivation"]];
    rows.extend(
        published::manifest()
            .into_iter()
            .map(|set| row![set.set, DecimalBytes(set.size), set.coverage, set.derivation]),
    );
    rows
}
