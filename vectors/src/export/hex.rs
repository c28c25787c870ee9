//! Lines of fixed-width hexadecimal fields, written a column at a time.

use allbits_float::simd::vectorised;

/// Digits are made eight at a time, as the bytes of a word.
const WORD_DIGITS: usize = 8;
/// The number of lines whose digits are made together before they are put in place.
const STRIP: usize = 256;

/// How one column is written.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub digits: usize,
    /// The bits of `mask` are written, moved up by `shift`.
    pub mask: u64,
    pub shift: u32,
}

/// New lines at the end of a buffer, which are filled from left to right.
pub(super) struct Lines<'a> {
    bytes: &'a mut [u8],
    line_bytes: usize,
    filled: usize,
}

impl<'a> Lines<'a> {
    pub fn append(out: &'a mut Vec<u8>, count: usize, line_bytes: usize) -> Self {
        let start = out.len();
        out.resize(start + count * line_bytes, 0);
        Self { bytes: &mut out[start..], line_bytes, filled: 0 }
    }

    /// Adds a field and the byte `end` to each line.
    pub fn put<P: Copy + Into<u64>>(&mut self, column: &[P], field: Field, end: u8) {
        let Field { digits, mask, shift } = field;
        let word = move |bits: P| (bits.into() & mask) << shift;
        if digits > WORD_DIGITS {
            self.put_word(column, digits - WORD_DIGITS, end, |bits| (word(bits) >> 32) as u32);
            // The low digits follow at once, over that `end`.
            self.filled -= 1;
        }
        self.put_word(column, digits.min(WORD_DIGITS), end, |bits| word(bits) as u32);
    }

    fn put_word<P: Copy>(
        &mut self,
        column: &[P],
        digits: usize,
        end: u8,
        word: impl Fn(P) -> u32 + Copy,
    ) {
        let place = PLACERS[digits];
        let mut texts = [0; STRIP];
        let strips = self.bytes.chunks_mut(STRIP * self.line_bytes);
        for (column, lines) in column.chunks(STRIP).zip(strips) {
            let slots = &mut texts;
            vectorised(
                #[inline(always)]
                move || {
                    for (text, &bits) in slots.iter_mut().zip(column) {
                        *text = ascii(word(bits));
                    }
                },
            );
            place(&texts, end, lines, self.line_bytes, self.filled);
        }
        self.filled += digits + 1;
    }
}

/// Eight upper-case digits, the first in the lowest byte.
#[inline(always)]
fn ascii(word: u32) -> u64 {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let word = u64::from(word);
    let halves = (word | word << 16) & 0x0000_FFFF_0000_FFFF;
    let bytes = (halves | halves << 8) & 0x00FF_00FF_00FF_00FF;
    let nibbles = (bytes | bytes << 4) & (0x0F * EACH_BYTE);
    let letters = ((nibbles + 6 * EACH_BYTE) >> 4) & EACH_BYTE;
    (nibbles + u64::from(b'0') * EACH_BYTE + letters * u64::from(b'A' - b'9' - 1)).swap_bytes()
}

type Placer = fn(&[u64], u8, &mut [u8], usize, usize);

/// [`place`] for each number of digits. A copy of constant size is a store or two, and any other is
/// a call.
const PLACERS: [Placer; WORD_DIGITS + 1] = [
    place::<0>, place::<1>, place::<2>, place::<3>, place::<4>, place::<5>, place::<6>, place::<7>,
    place::<8>,
];

fn place<const DIGITS: usize>(
    texts: &[u64],
    end: u8,
    lines: &mut [u8],
    line_bytes: usize,
    offset: usize,
) {
    for (line, text) in lines.chunks_exact_mut(line_bytes).zip(texts) {
        let field = &mut line[offset..][..=DIGITS];
        field[..DIGITS].copy_from_slice(&text.to_le_bytes()[WORD_DIGITS - DIGITS..]);
        field[DIGITS] = end;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn agrees_with_the_standard_formatter(
            column in prop::collection::vec(any::<u64>(), 0..600),
            digits in 1_usize..=16,
            shift in 0_u32..4,
        ) {
            let mask = u64::MAX >> (64 - 4 * digits as u32 + shift);
            let mut out = b"kept\n".to_vec();
            let mut lines = Lines::append(&mut out, column.len(), 2 * (digits + 1));
            lines.put(&column, Field { digits, mask, shift }, b',');
            lines.put(&column, Field { digits, mask, shift: 0 }, b'\n');
            let line = |bits| format!("{:0digits$X},{:0digits$X}\n", (bits & mask) << shift, bits & mask);
            let expected: String = column.iter().map(line).collect();
            prop_assert_eq!(String::from_utf8(out).unwrap(), format!("kept\n{expected}"));
        }
    }
}
