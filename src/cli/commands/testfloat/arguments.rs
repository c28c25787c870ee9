//! TestFloat's command line: options in any order, with or without a dash. A later option wins.

use std::str::FromStr;

use allbits_float::{Profile, Round, Rules, Tininess};
use allbits_vectors::export::Container;
use anyhow::{Context, Result, bail, ensure};

use super::function::Selected;
use crate::options::NonRoundingOptions;

/// Each rounding mode, with the name that follows `-r` in its option, and other spellings of the
/// name.
pub const MODES: [(Round, &str, &[&str]); 7] = [
    (Round::Rne, "near_even", &["neareven", "nearest_even"]),
    (Round::Rtz, "minMag", &[]),
    (Round::Rdn, "min", &[]),
    (Round::Rup, "max", &[]),
    (Round::Rna, "near_maxMag", &["nearmaxmag", "nearest_maxmag"]),
    (Round::Rto, "odd", &[]),
    (Round::Rnz, "near_minMag", &[]),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    One,
    Two,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Amount {
    Cases(u64),
    Forever,
}

/// The arguments of `gen` or `ver`. Both take every option, so that one list can be passed to both.
pub struct Arguments {
    pub selected: Selected,
    pub rules: Rules,
    pub container: Container,
    pub exact: bool,
    pub level: Option<Level>,
    pub amount: Option<Amount>,
    pub seed: u64,
    pub prefix: Option<String>,
    /// How many errors end a check, or 0 for no limit.
    pub max_errors: u64,
    pub check_nans: bool,
    pub check_invalid_integers: bool,
}

impl Arguments {
    /// Parses the arguments. Returns `None` if they ask for help.
    pub fn parse(words: &[String]) -> Result<Option<Self>> {
        let mut round = None;
        let mut rules = NonRoundingOptions::default();
        let mut selected = None;
        let mut level = None;
        let mut amount = None;
        let mut prefix = None;
        let mut container = Container::Bare;
        let mut seed = 1;
        let mut max_errors = 20;
        let mut exact = false;
        let mut check_nans = false;
        let mut check_invalid_integers = false;
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            let (option, mut joined) =
                word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            let mut value = || {
                joined.take().or_else(|| words.next()).context(format!("{option} needs a value"))
            };
            match &*option.trim_start_matches('-').to_lowercase() {
                "help" | "h" => return Ok(None),
                "prefix" => prefix = Some(value()?.to_owned()),
                "seed" => seed = number(option, value()?)?,
                "errors" => max_errors = number(option, value()?)?,
                "level" => level = Some(value()?.parse()?),
                "level1" => level = Some(Level::One),
                "level2" => level = Some(Level::Two),
                "n" | "cases" => amount = Some(Amount::Cases(number(option, value()?)?)),
                "forever" => amount = Some(Amount::Forever),
                "checknans" => check_nans = true,
                "checkinvints" => check_invalid_integers = true,
                "checkall" => (check_nans, check_invalid_integers) = (true, true),
                // These options concern only extF80, which is not supported.
                "precision32" | "precision64" | "precision80" => {}
                "tininessbefore" => rules.tininess = Some(Tininess::Before),
                "tininessafter" => rules.tininess = Some(Tininess::After),
                "exact" => exact = true,
                "notexact" => exact = false,
                "round" => round = Some(value()?.parse()?),
                "tininess" => rules.tininess = Some(value()?.parse()?),
                "profile" => rules.profile = Some(value()?.parse()?),
                "daz" => rules.daz = true,
                "ftz" => rules.ftz = true,
                "saturate" => rules.saturate = true,
                "container" => {
                    ensure!(value()?.eq_ignore_ascii_case("fp32"), "the only container is fp32");
                    container = Container::Fp32;
                }
                name => match (mode(name), Selected::parse(name)) {
                    (Some(mode), _) => round = Some(mode),
                    (_, Ok(Selected::Operands(format, _))) => {
                        let count = words.next_if(|word| matches!(*word, "1" | "2" | "3"));
                        selected =
                            Some(Selected::Operands(format, count.map_or(Ok(1), str::parse)?));
                    }
                    (_, Ok(function)) => selected = Some(function),
                    _ if word.starts_with('-') => bail!("unknown option {word}: -help lists them"),
                    (_, Err(error)) => return Err(error.context(word.to_owned())),
                },
            }
            ensure!(joined.is_none(), "{option} takes no value");
        }
        ensure!(amount != Some(Amount::Cases(0)), "-n is at least 1");
        let selected = selected.context("a function is needed, such as f16_add: see -help")?;
        if matches!(&selected, Selected::Function(function) if function.has_testfloats_types()) {
            rules.profile.get_or_insert(Profile::Softfloat);
        }
        let rules = rules.rules();
        Ok(Some(Self {
            selected,
            rules: rules.rounding(round.unwrap_or(rules.round)),
            container,
            exact,
            level,
            amount,
            seed,
            prefix,
            max_errors,
            check_nans,
            check_invalid_integers,
        }))
    }
}

impl FromStr for Level {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "1" => Ok(Self::One),
            "2" => Ok(Self::Two),
            _ => bail!("-level is 1 or 2"),
        }
    }
}

fn number(option: &str, text: &str) -> Result<u64> {
    text.parse().ok().with_context(|| format!("{option} takes a whole number, not {text:?}"))
}

fn mode(option: &str) -> Option<Round> {
    let name = option.strip_prefix('r')?;
    let is_named = |(_, own, others): &(_, &str, &[&str])| {
        own.eq_ignore_ascii_case(name) || others.contains(&name)
    };
    MODES.into_iter().find(is_named).map(|(mode, ..)| mode)
}

pub fn help() -> String {
    let modes = MODES
        .map(|(mode, name, _)| format!("  -r{name:18}Round {}", mode.row().summary))
        .join("\n");
    let profiles: Vec<_> = Profile::ALL.iter().map(|profile| profile.name()).collect();
    format!(include_str!("help.txt"), modes = modes, profiles = profiles.join(", "))
}
