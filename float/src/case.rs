//! The operands of one case, outside any batch.

use std::fmt;

use crate::{Format, Job};

/// The operands of one case, whether they are bit patterns or text.
///
/// A case can be printed, copied, compared, hashed and serialised without knowing its job.
/// [`crate::Batch::get`] gives one, and [`crate::Batch::push_case`] takes one.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Case {
    pub(crate) job: Job,
    /// The pattern of each operand. A text operand has 0 here.
    pub(crate) patterns: Vec<u64>,
    pub(crate) text: Option<String>,
}

impl Case {
    /// The bit pattern of each operand. A text operand has 0.
    pub fn patterns(&self) -> &[u64] {
        &self.patterns
    }

    /// The operand of a conversion from decimal.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// A string for each operand. `print` writes a bit pattern, and a text operand stays as it is.
    pub fn fields(&self, print: impl Fn(Format, u64) -> String) -> Vec<String> {
        let field = |(format, &bits): (Format, &u64)| match &self.text {
            Some(text) if format.is_text() => text.clone(),
            _ => print(format, bits),
        };
        self.job.operand_formats().zip(&self.patterns).map(field).collect()
    }
}

/// The operands with spaces between them, and bit patterns in hexadecimal.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.fields(Format::hex).join(" "))
    }
}
