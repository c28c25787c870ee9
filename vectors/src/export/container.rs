//! Where a pattern sits in the word that is read or written.

use allbits_float::{Batch, Error, Format, Patterns};

/// How a format such as tf32 or ef32 is aligned in its 32-bit word, as `--container` chooses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Container {
    /// Right-aligned, like every other format.
    #[default]
    Bare,
    /// Left-aligned in 32 bits, as hardware holds tf32, ef32 and pxr24.
    Fp32,
}

impl Container {
    /// The format that has the same width as the word in which `format` is held.
    pub fn word(self, format: Format) -> Format {
        let is_short_fp32 = format
            .layout()
            .is_some_and(|layout| layout.exponent_bits == 8 && layout.bits() > Format::BF16.bits());
        if self == Self::Fp32 && is_short_fp32 { Format::FP32 } else { format }
    }

    /// How many bits of a word lie below the pattern.
    pub fn shift(self, format: Format) -> u32 {
        self.word(format).bits() - format.bits()
    }

    /// Turns the patterns of a batch's operands into words.
    pub fn pack(self, batch: &mut Batch) {
        self.move_operands(batch, |bits, shift| bits << shift);
    }

    /// Turns the words of a batch's operands into patterns.
    pub fn unpack(self, batch: &mut Batch) {
        self.move_operands(batch, |bits, shift| bits >> shift);
    }

    /// Turns result words into patterns of the format `to`. Nonzero padding moves above the pattern,
    /// where it makes the result a mismatch. The padding of a NaN is discarded.
    pub fn unpack_results(self, to: Format, results: &mut Patterns) {
        if let (shift @ 1.., Some(layout)) = (self.shift(to), to.layout()) {
            for word in results.narrow_mut() {
                let is_nan = layout.is_nan((*word >> shift).into());
                *word = if is_nan { *word >> shift } else { word.rotate_right(shift) };
            }
        }
    }

    fn move_operands(self, batch: &mut Batch, moved: impl Fn(u32, u32) -> u32) {
        for (position, format) in batch.job().operand_formats().enumerate() {
            if let shift @ 1.. = self.shift(format) {
                let column = batch.columns_mut()[position].narrow_mut();
                column.iter_mut().for_each(|bits| *bits = moved(*bits, shift));
            }
        }
    }

    /// A pattern's word in hexadecimal.
    pub fn hex(self, format: Format, bits: u64) -> String {
        self.word(format).hex(bits << self.shift(format))
    }

    /// The operands of one case as strings: each pattern's word in hexadecimal, and text as it is.
    pub fn case_text(self, batch: &Batch, index: usize) -> Vec<String> {
        batch.get(index).fields(|format, bits| self.hex(format, bits))
    }

    /// Reads a word in hexadecimal. The bits below the pattern are ignored.
    #[inline]
    pub fn parse_hex(self, format: Format, text: &str) -> Result<u64, Error> {
        Ok(self.word(format).parse_hex(text)? >> self.shift(format))
    }
}
