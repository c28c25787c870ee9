//! The options that say how numbers are written in arguments and in files.

use allbits_vectors::cases::{LinePart, NamedColumn, Reading};
use allbits_vectors::export::Container;
use allbits_vectors::numbers::Notation;
use anyhow::{Result, ensure};
use clap::Args;

use super::{NameTable, look_up, named};

const CONTAINERS: NameTable<Container> = &[(Container::Fp32, "fp32", "Left-aligned in 32 bits")];

const SIDES: NameTable<LinePart> = &[
    (LinePart::Operands, "operands", "The operands are values, and the result is a bit pattern"),
    (LinePart::Result, "result", "The result is a value, and the operands are bit patterns"),
];

/// The option that says how bit patterns are aligned in every input and output.
#[derive(Args, Clone, Debug, Default)]
pub struct ContainerOptions {
    /// Left-align tf32, ef32 and pxr24 in 32 bits; an operand's low bits are ignored
    #[arg(long, value_name = "fp32", ignore_case = true, hide_possible_values = true)]
    #[arg(value_parser = named(CONTAINERS))]
    pub container: Option<Container>,
}

impl ContainerOptions {
    /// The container that `--container NAME` stands for.
    pub fn parse_name(name: &str) -> Result<Container> {
        look_up(CONTAINERS, name)
    }

    /// The chosen container. By default patterns are right-aligned.
    pub fn get(&self) -> Container {
        self.container.unwrap_or_default()
    }
}

/// The options that say how to read a number that could be a bit pattern or a value.
#[derive(Args, Clone, Debug, Default)]
pub struct NotationOptions {
    /// Read numbers such as 1 and 2048 as values; with a SIDE, only the operands or only the result
    #[arg(long, value_name = "SIDE", require_equals = true, value_parser = named(SIDES))]
    pub values: Option<Option<LinePart>>,
    /// Read numbers such as 1 and 2048 as bit patterns in hexadecimal
    #[arg(long)]
    pub patterns: bool,
}

impl NotationOptions {
    /// The side of a case that `--values=NAME` stands for.
    pub fn parse_side(name: &str) -> Result<LinePart> {
        look_up(SIDES, name)
    }

    /// The notation of all numbers, if the options state one.
    pub fn get(&self) -> Result<Option<Notation>> {
        ensure!(self.values.is_none() || !self.patterns, "--values cannot be used with --patterns");
        let values = (self.values == Some(None)).then_some(Notation::Values);
        Ok(values.or(self.patterns.then_some(Notation::Patterns)))
    }

    /// How to read cases whose columns are not named by options.
    pub fn reading(&self) -> Result<Reading> {
        Ok(Reading {
            notation: self.get()?,
            values_of: self.values.flatten(),
            ..Reading::default()
        })
    }
}

/// The option that names the columns of a table of cases.
#[derive(Args, Clone, Debug, Default)]
pub struct ColumnOptions {
    /// Name the column that holds the result, the flags or an operand, as in result=dut
    #[arg(long, value_name = "ROLE=NAME")]
    pub column: Vec<NamedColumn>,
}

impl ColumnOptions {
    /// How to read a table with these columns and this notation.
    pub fn reading(&self, notation: &NotationOptions) -> Result<Reading> {
        Ok(Reading { columns: self.column.clone(), ..notation.reading()? })
    }
}
