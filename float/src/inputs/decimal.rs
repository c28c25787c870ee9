//! The decimal texts of `edges`.

/// Special values, spellings, and numbers far outside every range.
pub(super) const SPELLINGS: &[&str] = &[
    "0",
    "-0",
    "0.0e0",
    "-0e999999",
    "1",
    "+1",
    "-1",
    "1.",
    ".5",
    "001.500",
    "0.1",
    "1E3",
    "1e+3",
    "1000e-3",
    "inf",
    "-inf",
    "Infinity",
    "nan",
    "1e400",
    "-1e400",
    "1e-400",
    "-1e-400",
    "1e99999999999999999999",
    "1e-99999999999999999999",
];

/// How many significant digits the texts beside a tie have. A parser that goes through fp32 fails
/// from about 8, one that goes through fp64 from about 17, and one with a fixed buffer later.
const LENGTHS: [usize; 20] =
    [3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 25, 40, 120];

/// How many texts an [`Expansion`] has.
pub(super) const VARIANTS: usize = 1 + 2 * LENGTHS.len();

/// How many significant digits a variant has, unless it is the double in full.
pub(super) fn length(variant: usize) -> Option<usize> {
    variant.checked_sub(1).map(|beside| LENGTHS[beside / 2])
}

/// Some texts of a double's [`Expansion`].
pub(super) fn around(double: u64, variants: &[usize]) -> impl Iterator<Item = String> {
    let expansion = Expansion::of(double);
    variants.iter().map(move |&variant| expansion.text(variant))
}

/// All the digits of a finite double.
pub(super) struct Expansion {
    sign: &'static str,
    digits: String,
    exponent: String,
}

impl Expansion {
    pub fn of(double: u64) -> Self {
        // No double has more than 767 significant digits.
        let full = format!("{:.766e}", f64::from_bits(double).abs());
        let (significand, exponent) = full.split_once('e').expect("exponent notation");
        Self {
            sign: if double >> 63 == 1 { "-" } else { "" },
            digits: significand.replace('.', "").trim_end_matches('0').to_owned(),
            exponent: exponent.to_owned(),
        }
    }

    /// One text near the double. Variant 0 is the double in full. The others are the closest texts
    /// below and above it in magnitude, for each of [`LENGTHS`].
    pub fn text(&self, variant: usize) -> String {
        let Self { sign, digits, exponent } = self;
        let digits = match length(variant) {
            None => digits.clone(),
            Some(length) => nudged(digits, length, variant.is_multiple_of(2)),
        };
        match digits.split_at_checked(1) {
            Some((first, rest)) if !rest.is_empty() => format!("{sign}{first}.{rest}e{exponent}"),
            _ => format!("{sign}{digits:0>1}e{exponent}"),
        }
    }
}

/// The closest `length` digits above or below `digits`. All nines stay as they are.
fn nudged(digits: &str, length: usize, above: bool) -> String {
    let mut cut: Vec<char> = format!("{digits:0<length$.length$}").chars().collect();
    let (carried, refill, step) = if above { ('9', '0', 1) } else { ('0', '9', -1) };
    let cutting_went_below = !above && digits.len() > length;
    if let Some(last) =
        cut.iter().rposition(|&digit| digit != carried).filter(|_| !cutting_went_below)
    {
        cut[last] = char::from((cut[last] as u8).wrapping_add_signed(step));
        cut[last + 1..].fill(refill);
    }
    cut.into_iter().collect()
}
