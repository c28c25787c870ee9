//! The command lines of `allbits` and `runner`.

pub mod commands;
mod describe;
mod exit;
pub mod runner;
mod set_folder;
mod stored;
mod table;
