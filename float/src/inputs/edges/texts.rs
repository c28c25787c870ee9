//! The decimal texts that cannot be repeats: those that are long enough to belong to one tie alone.

use super::{TIE, anchors};
use crate::inputs::decimal::{Expansion, SPELLINGS, VARIANTS, length};
use crate::inputs::distinct::KnownCases;
use crate::inputs::segment::Segment;
use crate::{Batch, Format};

/// Roughly how many of the shorter texts are candidates. They come from evenly spread ties.
const SHORT_TEXTS: usize = 1 << 17;

#[derive(Debug)]
pub(super) struct LongTexts {
    /// The ties as doubles, in the order of their patterns.
    ties: Vec<u64>,
    /// The ties whose texts can coincide: zero, and the last before a power of ten.
    odd_ties: Vec<u64>,
    /// The fewest digits that tell a tie from its neighbours.
    digits: usize,
}

impl LongTexts {
    pub fn new(to: Format) -> Self {
        let mut ties = anchors(Format::FP64, to, TIE);
        let powers =
            (-324..=308).flat_map(|power| ["", "-"].map(|sign| format!("{sign}1e{power}")));
        let last_before = |power: String| {
            let power = power.parse::<f64>().expect("a number");
            let last = ties.partition_point(|&tie| tie <= power.to_bits()).checked_sub(1)?;
            (f64::from_bits(ties[last]) / power > 0.9 || power == 0.0).then_some(ties[last])
        };
        let odd_ties = super::sorted(powers.filter_map(last_before).collect());
        ties.retain(|tie| odd_ties.binary_search(tie).is_err());
        // Ties are 2^-(precision + 1) of their size apart or more, and a digit is 3.3 bits.
        let precision = to.layout().map_or(to.bits(), |layout| layout.fraction_bits + 1).min(53);
        Self { ties, odd_ties, digits: (10 * (precision as usize + 2)).div_ceil(33) + 1 }
    }

    fn variants(&self, are_long: bool) -> Vec<usize> {
        let is_long = |variant| length(variant).is_none_or(|length| length >= self.digits);
        (0..VARIANTS).filter(|&variant| is_long(variant) == are_long).collect()
    }

    pub fn segment(&self) -> Segment {
        Segment::DecimalAround { anchors: self.ties.clone(), variants: self.variants(true) }
    }

    /// The texts that [`LongTexts::segment`] leaves out, which may have repeats.
    pub fn others(&self) -> Vec<Segment> {
        let variants = self.variants(false);
        let stride = (self.ties.len() * variants.len()).div_ceil(SHORT_TEXTS).max(1);
        vec![
            Segment::Texts(SPELLINGS),
            Segment::DecimalAround {
                anchors: self.odd_ties.clone(),
                variants: (0..VARIANTS).collect(),
            },
            Segment::DecimalAround {
                anchors: self.ties.iter().copied().step_by(stride).collect(),
                variants,
            },
        ]
    }

    /// Whether [`LongTexts::segment`] has a text.
    fn has(&self, text: &str) -> bool {
        let value = text.parse::<f64>().expect("a number");
        let digits =
            text.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count();
        let next = self.ties.partition_point(|&tie| tie < value.to_bits());
        let is_of = |&tie: &u64| {
            // Digits take long to make, so they are only made for a tie that is close enough.
            let reach = 1e-15_f64.max(10.0 / 10_u64.pow(self.digits as u32) as f64);
            let is_near = (value / f64::from_bits(tie) - 1.0).abs() <= reach;
            let could_be = |&variant: &usize| match length(variant) {
                None => tie == value.to_bits(),
                Some(length) => is_near && length == digits && length >= self.digits,
            };
            (0..VARIANTS).filter(could_be).any(|variant| Expansion::of(tie).text(variant) == text)
        };
        self.ties[next.saturating_sub(1)..self.ties.len().min(next + 1)].iter().any(is_of)
    }
}

impl KnownCases for LongTexts {
    fn zero_known(&self, batch: &Batch, hashes: &mut [u64]) {
        for (hash, text) in hashes.iter_mut().zip(batch.texts()) {
            *hash *= u64::from(!self.has(text));
        }
    }
}
