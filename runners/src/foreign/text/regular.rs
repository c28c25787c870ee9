//! The quick way through lines as programs write them, where each is laid out like the one before.
//!
//! Vector instructions check a whole strip of lines against the first one's layout and turn digits
//! into values. Each field is then one load. What does not fit is left to the general reader.

use std::ops::Range;

use allbits_float::simd::vectorised;
use allbits_float::{Format, Patterns, with_patterns};
use allbits_vectors::cases::{FLAG_BITS, FLAGS};

use crate::foreign::Word;

const STRIP_LINES: usize = 256;
const LONGEST_LINE: usize = 512;
/// Stands for any digit in a layout. It is not text, so no layout has it otherwise.
const DIGIT: u8 = 0xFF;
/// A field is loaded with the bytes before it.
const MARGIN: usize = 16;

/// What every line has to be like.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub fields: usize,
    /// The fields are joined by `_`.
    pub is_joined: bool,
    /// Even after `0x`.
    pub needs_all_digits: bool,
    /// A header names the flags, which then may have over two digits.
    pub has_named_flags: bool,
}

#[derive(Default)]
pub(super) struct Shortcut {
    /// A line's layout, repeated for a strip.
    layout: Vec<u8>,
    /// The value of each digit of a strip, after the margin.
    values: Vec<u8>,
}

impl Shortcut {
    /// Reads lines of one shape from the start of `bytes`, and appends the fields at the wanted
    /// positions to their columns. Returns how many bytes and lines it took.
    pub fn take(
        &mut self,
        bytes: &[u8],
        shape: Shape,
        wanted: &mut [(usize, Format, &mut Patterns)],
    ) -> (usize, u64) {
        let Some((line, fields)) = layout_of(bytes, shape.is_joined) else { return (0, 0) };
        // Bare digits of another width could be a value, or a pattern in binary.
        let is_odd = |(at, format, _): &(usize, Format, _)| {
            let has_prefix = line[..fields[*at].start].ends_with(b"0x");
            let needs_all = shape.needs_all_digits || shape.is_joined;
            let digits = fields[*at].len();
            let may_differ = match *format == FLAGS {
                true => digits == 1 || (shape.has_named_flags && digits != FLAG_BITS),
                false => has_prefix,
            };
            digits != format.hex_digits() && (needs_all || !may_differ)
        };
        if fields.len() != shape.fields || wanted.iter().any(is_odd) {
            return (0, 0);
        }
        if !self.layout.starts_with(&line) {
            self.layout = line.repeat(STRIP_LINES);
            self.values.resize(MARGIN + self.layout.len(), 0);
        }
        let mut lines = 0;
        for strip in bytes.chunks(self.layout.len()) {
            let strip = &strip[..strip.len() - strip.len() % line.len()];
            if strip.is_empty() || !digit_values(strip, &self.layout, &mut self.values[MARGIN..]) {
                break;
            }
            let (values, start) = (&self.values[..MARGIN + strip.len()], wanted[0].2.len());
            let fits = wanted.iter_mut().all(|(at, format, column)| {
                column.resize(start + strip.len() / line.len());
                let field = fields[*at].clone();
                with_patterns!(column, bits => gather(values, line.len(), field, &mut bits[start..]))
                    <= format.mask()
            });
            if !fits {
                wanted.iter_mut().for_each(|(_, _, column)| column.resize(start));
                break;
            }
            lines += strip.len() / line.len();
        }
        (lines * line.len(), lines as u64)
    }
}

/// The first line with [`DIGIT`] for its digits, and where they are, if it is plain: fields of
/// digits, perhaps after `0x`, with the same one separator between them.
fn layout_of(bytes: &[u8], is_joined: bool) -> Option<(Vec<u8>, Vec<Range<usize>>)> {
    let end = bytes.iter().take(LONGEST_LINE).position(|&byte| byte == b'\n')?;
    let text = bytes[..end].strip_suffix(b"\r").unwrap_or(&bytes[..end]);
    let separators: &[u8] = if is_joined { b"_" } else { b" \t,;" };
    let separator = text.iter().find(|byte| separators.contains(byte));
    let (mut line, mut fields, mut start) = (bytes[..=end].to_vec(), Vec::new(), 0);
    for field in text.split(|byte| Some(byte) == separator) {
        let digits = field.strip_prefix(b"0x").unwrap_or(field);
        if !(1..=16).contains(&digits.len()) || !digits.iter().all(u8::is_ascii_hexdigit) {
            return None;
        }
        let place = start + field.len() - digits.len()..start + field.len();
        start = place.end + 1;
        line[place.clone()].fill(DIGIT);
        fields.push(place);
    }
    Some((line, fields))
}

/// Whether every byte suits the layout.
fn digit_values(text: &[u8], layout: &[u8], values: &mut [u8]) -> bool {
    vectorised(
        #[inline(always)]
        move || {
            let mut strays = 0;
            for ((&byte, &expected), value) in text.iter().zip(layout).zip(values) {
                let (numeral, letter) = (byte.wrapping_sub(b'0'), (byte | 0x20).wrapping_sub(b'a'));
                let is_digit = (numeral < 10) | (letter < 6);
                let suits = if expected == DIGIT { is_digit } else { byte == expected };
                strays |= u8::from(!suits);
                *value = if numeral < 10 { numeral } else { letter.wrapping_add(10) };
            }
            strays == 0
        },
    )
}

/// Reads one field of each line, and returns every bit that any of them has.
fn gather<P: Word>(values: &[u8], line_bytes: usize, field: Range<usize>, column: &mut [P]) -> u64 {
    // Only the loads go a line at a time.
    let eight_before = |end: usize| {
        let mut words = [0; STRIP_LINES];
        let places = values[MARGIN + end - 8..].windows(8).step_by(line_bytes);
        for (word, bytes) in words.iter_mut().zip(places) {
            *word = u64::from_le_bytes(bytes.try_into().expect("eight bytes"));
        }
        words
    };
    let (low, mask) = (eight_before(field.end), u64::MAX >> (64 - 4 * field.len()));
    let high = (field.len() > 8).then(|| eight_before(field.end - 8));
    let (low, high) = (&low, high.as_ref().unwrap_or(&low));
    vectorised(
        #[inline(always)]
        move || {
            let mut seen = 0;
            for ((slot, &low), &high) in column.iter_mut().zip(low).zip(high) {
                let high = if mask >> 32 != 0 { packed(high) } else { 0 };
                let bits = (high << 32 | packed(low)) & mask;
                seen |= bits;
                *slot = P::from_pattern(bits);
            }
            seen
        },
    )
}

/// The number whose eight digits are the bytes of `word`, the first in the lowest.
#[inline(always)]
fn packed(word: u64) -> u64 {
    let digits = word.swap_bytes() & 0x0F0F_0F0F_0F0F_0F0F;
    let pairs = (digits | digits >> 4) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs | pairs >> 8) & 0x0000_FFFF_0000_FFFF;
    (fours | fours >> 16) & 0xFFFF_FFFF
}
