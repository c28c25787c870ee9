//! A progress bar on stderr, drawn only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar over `cases` cases, which clears itself when it is dropped.
pub fn bar(label: impl Into<String>, cases: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left")
        .expect("a valid template");
    ProgressBar::new(cases)
        .with_style(style)
        .with_message(label.into())
        .with_finish(ProgressFinish::AndClear)
}
