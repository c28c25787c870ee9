//! Audits of a Rust function, for use inside a test.

use allbits_runners::Report;
use allbits_runners::foreign::{Closure, Function};

/// Runs a function on every input of a job, or on its edge cases if there are over 2^32.
///
/// `job` is a format and an operation, as in `fp16 add` or `fp64 convert to bf16`, and then any of
/// `runner`'s options. The function takes and returns bit patterns, each in the smallest integer
/// that holds it, or `f32` and `f64` for those formats. It may return `(result, Flags)`.
///
/// ```
/// let report = allbits::audit("fp32 convert to bf16 --inputs edges", |x: u32| (x >> 16) as u16)?;
/// assert!(!report.passed());
/// # Ok::<(), anyhow::Error>(())
/// ```
///
/// # Errors
/// If the options are wrong, the function's types do not suit the job, or it panics.
pub fn audit<Shape>(job: &str, function: impl Function<Shape>) -> anyhow::Result<Report> {
    let words: Vec<_> = job.split_whitespace().collect();
    let (named, options) = words.split_at(words.iter().take_while(|w| !w.starts_with('-')).count());
    let named = match *named {
        [] => vec![],
        [format, op] => vec!["--format", format, "--op", op],
        [format, op, "to", to] => vec!["--format", format, "--op", op, "--to", to],
        _ => anyhow::bail!("{job:?} is not a job such as \"fp16 add\" or \"fp32 convert to bf16\""),
    };
    let name = std::any::type_name_of_val(&function).replace("::{{closure}}", "");
    let closure = Closure::new(name.rsplit("::").next().unwrap_or(&name), function);
    crate::cli::runner::audit_of(&closure, &[&named, options].concat())
}

/// [`audit`], which panics with the report unless the function passes.
///
/// ```
/// allbits::assert_conforms("bf16 neg", |x: u16| x ^ 0x8000);
/// ```
#[track_caller]
pub fn assert_conforms<Shape>(job: &str, function: impl Function<Shape>) {
    match audit(job, function) {
        Ok(report) if !report.passed() && !report.has_failure() => {
            panic!("{job} is only a shard: `allbits merge` gives the verdict")
        }
        Ok(report) => assert!(report.passed(), "{job} does not conform\n\n{}", report.table(true)),
        Err(error) => panic!("{job} could not be audited: {error:#}"),
    }
}
