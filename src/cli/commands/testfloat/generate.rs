//! `allbits testfloat gen`.

use allbits_float::Batch;
use allbits_vectors::export::{Encoder, Form, append_operand_lines};
use anyhow::{Result, ensure};

use super::arguments::{Amount, Arguments};
use super::cases::Cases;
use super::function::{Answerer, Subject};
use crate::cli::exit::Outcome;
use crate::cli::interrupt::Interrupt;
use crate::cli::output::Output;

/// Few enough to stay in cache. A file takes pieces that are aligned a third more quickly.
const WRITTEN_AT_ONCE: usize = 1 << 18;

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let container = arguments.container;
    match arguments.subject {
        Subject::Function(ref function) => {
            let source = crate::source(function.job)?;
            let mut answerer = Answerer::new(function, &*source, arguments.rules, arguments.exact);
            let encoder = Encoder::new(Form::Text, function.job, container)?;
            write(arguments, |batch, bytes| encoder.encode(batch, answerer.answer(batch).0, bytes))
        }
        Subject::Operands(format, count) => {
            let words = vec![container.word(format); count];
            write(arguments, |batch, bytes| {
                container.pack(batch);
                append_operand_lines(batch, &words, bytes);
            })
        }
    }
}

fn write(
    arguments: &Arguments,
    mut encode: impl FnMut(&mut Batch, &mut Vec<u8>),
) -> Result<Outcome> {
    let (mut cases, output) = (Cases::new(arguments)?, Output::open(None)?);
    // So that the output ends with a whole line.
    let interrupt = Interrupt::watch()?;
    let mut bytes = Vec::with_capacity(2 * WRITTEN_AT_ONCE);
    bytes.extend(arguments.prefix.iter().flat_map(|prefix| prefix.bytes().chain(*b"\n")));
    while let Some(batch) = cases.next_batch() {
        if interrupt.is_seen() {
            break;
        }
        encode(batch, &mut bytes);
        while bytes.len() >= WRITTEN_AT_ONCE {
            output.write(&bytes[..WRITTEN_AT_ONCE])?;
            bytes.drain(..WRITTEN_AT_ONCE);
        }
    }
    output.write(&bytes)?;
    ensure!(!interrupt.is_seen() || arguments.amount == Some(Amount::Forever), "interrupted");
    Ok(Outcome::Pass)
}
