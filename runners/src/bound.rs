//! Error bounds, as makers document them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a bound counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Metric {
    /// Distance from the exact value, in units of the spacing there.
    UlpFromExact,
    /// Steps from the correctly rounded result.
    UlpFromRounded,
    /// Distance from the exact value.
    Absolute,
    /// That distance over the exact value. Below the normal range, one spacing is always allowed.
    Relative,
}

/// The operands for which a bound holds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the table describes each")]
pub enum Domain {
    NearOne,
    WithinPi,
    ModerateDivisor,
    OffLgammaZeros,
}

/// A domain in words, and whether it holds these operands, as they are after DAZ.
type DomainRow = (&'static str, fn(&[f64]) -> bool);

impl Domain {
    fn row(self) -> DomainRow {
        const LEAST: f64 = f32::MIN_POSITIVE as f64;
        match self {
            Self::NearOne => ("0.5 <= a <= 2", |x| (0.5..=2.0).contains(&x[0])),
            Self::WithinPi => ("|a| <= pi", |x| x[0].abs() <= std::f64::consts::PI),
            Self::ModerateDivisor => {
                ("2^-126 <= |b| <= 2^126", |x| (LEAST..=1.0 / LEAST).contains(&x[1].abs()))
            }
            Self::OffLgammaZeros => {
                ("a outside [-10.001, -2.264]", |x| !(-10.001..=-2.264).contains(&x[0]))
            }
        }
    }
}

/// The largest error allowed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bound {
    /// What is counted.
    pub metric: Metric,
    /// The most that is allowed.
    pub limit: f64,
    /// The limit grows by `floor(growth * |a|)`.
    pub growth: f64,
    /// Where it holds, if not everywhere.
    pub domain: Option<Domain>,
}

impl Bound {
    /// A fixed limit for all operands.
    pub const fn new(metric: Metric, limit: f64) -> Self {
        Self { metric, limit, growth: 0.0, domain: None }
    }

    /// The same bound for some operands only.
    pub const fn on(self, domain: Domain) -> Self {
        Self { domain: Some(domain), ..self }
    }

    /// The limit for these operands, if they are in the domain.
    pub(crate) fn limit_at(&self, operands: &[f64]) -> Option<f64> {
        let extra = (self.growth * operands[0].abs()).floor();
        let limit = self.limit + if extra.is_finite() { extra } else { 0.0 };
        self.domain.is_none_or(|domain| domain.row().1(operands)).then_some(limit)
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = match self.metric {
            Metric::UlpFromExact | Metric::UlpFromRounded => self.limit.to_string(),
            // Makers give powers of two, and users short decimals.
            _ if format!("{:e}", self.limit).len() <= 10 && self.limit.log2().fract() != 0.0 => {
                format!("{:e}", self.limit)
            }
            _ => format!("2^{}", (self.limit.log2() * 1000.0).round() / 1000.0),
        };
        f.write_str(&limit)?;
        if self.growth != 0.0 {
            write!(f, " + floor({} |a|)", self.growth)?;
        }
        f.write_str(match self.metric {
            Metric::UlpFromExact => " ulp",
            Metric::UlpFromRounded => " ulp from the rounded result",
            Metric::Absolute => " absolute",
            Metric::Relative => " relative",
        })?;
        self.domain.map_or(Ok(()), |domain| write!(f, " for {}", domain.row().0))
    }
}
