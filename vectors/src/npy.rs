//! The header of a NumPy array file.

use std::io::Read;

use allbits_float::Format;

use crate::result_file::ReadError;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u32 = 1 << 16;

/// What a header says about the data that follows it.
#[derive(Clone, Copy)]
pub(crate) struct Array {
    pub length: u64,
    pub is_big_endian: bool,
}

/// Reads a header, and refuses an array whose elements are not words of the format `word`.
pub(crate) fn read_header(input: &mut impl Read, word: Format) -> Result<Array, ReadError> {
    let mut start = [0; 8];
    let mut length = [0; 4];
    let damaged = || "not a NumPy array file, or a damaged one";
    input.read_exact(&mut start).ok().filter(|()| start.starts_with(MAGIC)).ok_or_else(damaged)?;
    input.read_exact(&mut length[..if start[6] == 1 { 2 } else { 4 }]).map_err(|_| damaged())?;
    let mut header = vec![0; u32::from_le_bytes(length).min(MAX_HEADER_BYTES) as usize];
    input.read_exact(&mut header).map_err(|_| damaged())?;
    let header = String::from_utf8_lossy(&header).replace('"', "'").replace(' ', "");
    let between = |start: &str, end: char| Some(header.split_once(start)?.1.split_once(end)?.0);

    let shape = between("'shape':(", ')').ok_or_else(damaged)?.split_terminator(',');
    let shape: Vec<u64> = shape.map(str::parse).collect::<Result<_, _>>().map_err(|_| damaged())?;
    let count = shape.iter().try_fold(1_u64, |count, &side| count.checked_mul(side));
    if header.contains("'fortran_order':True") && shape.iter().filter(|&&side| side > 1).count() > 1
    {
        return Err("the array is in Fortran order: save numpy.ascontiguousarray of it".into());
    }
    let dtype = between("'descr':'", '\'').unwrap_or("a record");
    // ml_dtypes saves its types as `V`, and one of them as `f1`.
    let is_suitable = match dtype.get(1..2) {
        Some("u" | "i" | "b" | "V") => true,
        Some("f") => {
            word.bytes() == 1 || [Format::FP16, Format::FP32, Format::FP64].contains(&word)
        }
        _ => false,
    };
    if !is_suitable || dtype.get(2..) != Some(&word.bytes().to_string()) {
        let bits = 8 * word.bytes();
        return Err(format!(
            "its dtype is {dtype:.20}, but {word} needs its own or uint{bits}; --to names another \
             format for the results"
        )
        .into());
    }
    Ok(Array { length: count.ok_or_else(damaged)?, is_big_endian: dtype.starts_with('>') })
}

/// The header of a one-dimensional array in version 1.0 of NumPy's format.
pub(crate) fn header(bytes: usize, count: u64) -> Vec<u8> {
    const VERSION: &[u8] = &[1, 0];
    // The data has to start at a multiple of 64, and the longest description fits in 128.
    const LENGTH: usize = 128 - MAGIC.len() - VERSION.len() - size_of::<u16>();
    let order = if bytes == 1 { '|' } else { '<' };
    let description =
        format!("{{'descr': '{order}u{bytes}', 'fortran_order': False, 'shape': ({count},), }}");
    let padded = format!("{description:0$}\n", LENGTH - 1);
    [MAGIC, VERSION, &(LENGTH as u16).to_le_bytes(), padded.as_bytes()].concat()
}
