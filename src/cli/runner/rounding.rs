//! The option that leaves the processor's rounding mode to a library.

use clap::Args;

#[derive(Args, Debug)]
pub(super) struct RoundingOptions {
    /// lib: do not set the processor to the rounding mode that is checked, as any --signature but
    /// bits does
    #[arg(long)]
    pub no_host_round: bool,
}
