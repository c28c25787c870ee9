//! Error bounds, as vendors and standards state them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a bound measures an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Metric {
    /// The distance from the exact value, in ulps of that value.
    UlpFromExact,
    /// The number of representable values from the correctly rounded result.
    UlpFromRounded,
    /// The distance from the exact value.
    Absolute,
    /// The distance over the exact value. Below the normal range, one ulp is always allowed.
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

/// A domain in words, and a test of whether it contains some operands, after any flushing.
type DomainRow = (&'static str, fn(&[f64]) -> bool);

impl Domain {
    fn row(self) -> DomainRow {
        const MIN: f64 = f32::MIN_POSITIVE as f64;
        match self {
            Self::NearOne => ("0.5 <= a <= 2", |x| (0.5..=2.0).contains(&x[0])),
            Self::WithinPi => ("|a| <= pi", |x| x[0].abs() <= std::f64::consts::PI),
            Self::ModerateDivisor => {
                ("2^-126 <= |b| <= 2^126", |x| (MIN..=1.0 / MIN).contains(&x[1].abs()))
            }
            Self::OffLgammaZeros => {
                ("a outside [-10.001, -2.264]", |x| !(-10.001..=-2.264).contains(&x[0]))
            }
        }
    }
}

/// The largest error that a probe may have.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bound {
    /// How the error is measured.
    pub metric: Metric,
    /// The largest error that is allowed.
    pub limit: f64,
    /// The limit grows by `floor(growth * |a|)`.
    pub growth: f64,
    /// The operands for which the bound applies, if not all.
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
        let limit = self.limit;
        // Vendors state powers of two, and users state short decimals.
        let is_short_decimal = format!("{limit:e}").len() <= 10 && limit.log2().fract() != 0.0;
        match self.metric {
            Metric::UlpFromExact | Metric::UlpFromRounded => write!(f, "{limit}")?,
            _ if is_short_decimal => write!(f, "{limit:e}")?,
            _ => write!(f, "2^{}", (limit.log2() * 1000.0).round() / 1000.0)?,
        }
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
