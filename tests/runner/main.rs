//! The `runner` binary, from outside.

mod checkpoints;
mod closure;
#[cfg(target_arch = "x86_64")]
mod cpu;
#[cfg(target_arch = "x86_64")]
mod files;
mod findings;
mod fuzz;
mod libm;
mod library;
mod options;
mod program;
mod readme;
#[cfg(all(target_arch = "x86_64", feature = "mpfr"))]
mod replay;
mod result_files;
mod shards;
mod side_by_side;
mod sized;
mod support;
