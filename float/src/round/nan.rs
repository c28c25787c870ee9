//! The bits of a NaN result, which come from the profile and the operands.

use std::array;
use std::ops::Range;

use super::{Rounded, in_lanes};
use crate::lanes::pick;
use crate::operand::Decoder;
use crate::patterns::Pattern;
use crate::{
    Answers, Batch, Family, Flags, Format, Job, Lane, Layout, NanRule, Op, Patterns, Rules,
    Specials, ValueCodec,
};

/// The pattern and flags of a NaN result that takes nothing from an operand.
pub(super) fn fresh<L: Lane>(to: Layout, rule: NanRule) -> Rounded<L> {
    let (bits, mark) = match (to.nan(), rule) {
        (None, NanRule::AllOnes) => (to.max_finite(), Flags::INVALID.0),
        (None, _) => (0, Flags::INVALID.0 | Answers::OPEN),
        (Some(only), _) if to.specials == Specials::UnsignedZero => (only, 0),
        (Some(_), NanRule::AllOnes) => (to.magnitude_mask(), 0),
        (Some(nan), NanRule::FirstOperand) => (nan | to.sign_bit(), 0),
        (Some(nan), _) => (nan, 0),
    };
    (L::wrap(bits), L::wrap(mark))
}

/// Carries an operand's sign and payload into a NaN result.
#[derive(Clone, Copy)]
pub(super) struct Payloads<L> {
    decoder: Decoder<L>,
    codec: ValueCodec<L>,
    op: Op,
    signalling_first: bool,
    invalid_product_beats_nan: bool,
    /// Whether the NaN of an invalid product counts as the first operand, and so beats a signalling
    /// addend too.
    product_first: bool,
    /// Which fraction bits of an operand are payload, and how far they move up, then down.
    payload_mask: L,
    widen: L,
    narrow: L,
    /// The bits that the result always has, and the bit that it gets if no payload is left.
    base: L,
    empty_payload: L,
    sign_bit: L,
}

impl<L: Lane> Payloads<L> {
    /// The payload rules of a job. `None` if every NaN result is the [`fresh`] one.
    pub fn new(job: Job, to: Layout, rules: Rules) -> Option<Self> {
        let from = job.format().layout()?;
        let nan = to.nan()?;
        let profile = rules.profile.row();
        let sign_only = job.op().row().family == Family::Sign;
        let rule = match (profile.nan, job.format(), job.op(), job.to()) {
            // Unless it has to flush, a GPU widens bf16 with a shift.
            (NanRule::AllOnes, Format::BF16, Op::Convert, Format::FP32) if !rules.daz => {
                NanRule::Truncated
            }
            // A GPU copies a sign with one bit operation, while `neg` and `abs` are arithmetic.
            (NanRule::AllOnes, _, Op::Copysign, _) => NanRule::Canonical,
            (rule, ..) => rule,
        };
        let canonical = rule == NanRule::Canonical && !sign_only;
        if canonical || rule == NanRule::AllOnes || !job.has_uniform_operands() {
            return None;
        }
        let has_payload = from.specials == Specials::Ieee && to.specials == Specials::Ieee;
        let stays_signalling = has_payload && (sign_only || rule == NanRule::Truncated);
        Some(Self {
            decoder: Decoder::new(from),
            codec: ValueCodec::new(job.to()),
            op: job.op(),
            signalling_first: rule == NanRule::SignallingFirst,
            invalid_product_beats_nan: profile.invalid_product_beats_nan,
            product_first: rule == NanRule::FirstOperand && profile.invalid_product_beats_nan,
            payload_mask: L::wrap(if has_payload { from.fraction_mask() } else { 0 }),
            widen: L::wrap(to.fraction_bits.saturating_sub(from.fraction_bits)),
            narrow: L::wrap(from.fraction_bits.saturating_sub(to.fraction_bits)),
            base: L::wrap(if stays_signalling { nan ^ to.quiet_bit() } else { nan }),
            empty_payload: stays_signalling.into(),
            sign_bit: L::wrap(to.sign_bit()),
        })
    }

    /// Rewrites the NaN results in one part of a batch.
    pub fn apply<P: Pattern>(
        &self,
        batch: &Batch,
        part: Range<usize>,
        codes: &[L],
        results: &mut [P],
        marks: &mut [u8],
    ) {
        if part.is_empty() {
            return;
        }
        let (codes, results, marks) =
            (&codes[part.clone()], &mut results[part.clone()], &mut marks[part.clone()]);
        match &batch.columns()[0] {
            Patterns::Wide(column) => self.rewrite([&column[part]; 3], codes, results, marks),
            Patterns::Narrow(_) => {
                // An operand that is repeated changes nothing, so one loop serves every arity.
                let column =
                    |position: usize| &batch.columns()[position.min(batch.columns().len() - 1)];
                let columns = array::from_fn(|position| &column(position).narrow()[part.clone()]);
                self.rewrite(columns, codes, results, marks);
            }
        }
    }

    fn rewrite<O: Pattern, P: Pattern>(
        self,
        [a, b, c]: [&[O]; 3],
        codes: &[L],
        results: &mut [P],
        marks: &mut [u8],
    ) {
        in_lanes::<L, _>(
            #[inline(always)]
            move || {
                let len = codes.len();
                let a = &a[..len];
                let b = &b[..len];
                let c = &c[..len];
                let results = &mut results[..len];
                let marks = &mut marks[..len];
                for index in 0..len {
                    let (carried, bits, valid) =
                        self.carry(L::wrap(a[index]), L::wrap(b[index]), L::wrap(c[index]));
                    let carried = carried & self.codec.is_nan(codes[index]);
                    results[index] = pick(carried, P::wrap(bits.low()), results[index]);
                    marks[index] = pick(carried & valid, 0, marks[index]);
                }
            },
        );
    }

    /// Returns whether an operand's NaN is the result, the result's pattern, and whether the
    /// invalid flag is cancelled.
    #[inline(always)]
    fn carry(&self, a_bits: L, b_bits: L, c_bits: L) -> (bool, L, bool) {
        let (a, b, c) =
            (self.decoder.decode(a_bits), self.decoder.decode(b_bits), self.decoder.decode(c_bits));
        let fused = self.op == Op::Fma;
        let first = pick(a.nan, a_bits, pick(b.nan, b_bits, c_bits));
        let first = pick(self.signalling_first & fused & c.nan, c_bits, first);
        let signalling = pick(fused & c.signalling, c_bits, pick(a.signalling, a_bits, b_bits));
        let chosen = pick(
            self.signalling_first & (a.signalling | b.signalling | c.signalling),
            signalling,
            first,
        );
        let chosen = pick(self.op == Op::Copysign, a_bits, chosen);

        let negative = chosen.has(self.decoder.sign_bit);
        let negative = pick(
            self.op == Op::Copysign,
            b.negative,
            (negative ^ (self.op == Op::Neg)) & (self.op != Op::Abs),
        );
        let payload = ((chosen & self.payload_mask) << self.widen) >> self.narrow;
        let bits =
            self.base | payload.max(self.empty_payload) | pick(negative, self.sign_bit, L::ZERO);

        let contested = fused
            & (a.zero | b.zero)
            & (a.infinite | b.infinite)
            & (self.product_first | !c.signalling);
        ((a.nan | b.nan | c.nan) & !(contested & self.invalid_product_beats_nan), bits, contested)
    }
}
