//! The command lines of `allbits` and `runner`.

pub mod commands;
mod cost;
mod disk;
mod exit;
mod files;
mod interrupt;
pub mod options;
mod output;
mod progress;
pub mod runner;
mod set_folder;
mod stored;
mod table;
mod words;
