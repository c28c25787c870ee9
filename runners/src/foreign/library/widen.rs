//! Widens the operands of a narrow format for a function that takes `float` or `double`.

use allbits_float::{
    Batch, Exact, Format, Job, Layout, Op, Patterns, Profile, Rules, Solver, Source,
};

use crate::foreign::Failure;

/// Converts batches of operands exactly to a wider format.
pub(super) struct Widener {
    conversion: Exact,
    narrow_layout: Layout,
    wide_layout: Layout,
    narrow: Batch,
    wide: Vec<Patterns>,
}

impl Widener {
    pub fn new(from: Format, to: Format) -> Result<Self, Failure> {
        let exact = from.layout().zip(to.layout()).filter(|_| from.bits() < to.bits());
        let refusal = || Failure::new(format!("{from} does not widen to {to}"));
        let (narrow_layout, wide_layout) = exact.ok_or_else(refusal)?;
        let job = Job::new(from, Op::Convert, Some(to)).map_err(Failure::new)?;
        let conversion = Exact::new(job).ok_or_else(refusal)?;
        let narrow = Batch::new(job);
        Ok(Self { conversion, narrow_layout, wide_layout, narrow, wide: Vec::new() })
    }

    /// The operands in the wider format. A NaN keeps its sign, and a signalling NaN stays
    /// signalling.
    pub fn widen(&mut self, operands: &Batch) -> &[Patterns] {
        let format = self.conversion.job().to();
        let mut solver = Solver::new(&self.conversion, Rules::of(Profile::X86));
        self.wide.resize(operands.columns().len(), Patterns::new(format));
        for (column, wide) in operands.columns().iter().zip(&mut self.wide) {
            self.narrow.columns_mut()[0].clone_from(column);
            wide.clone_from(&solver.solve(&self.narrow).results);
            for (index, &bits) in column.narrow().iter().enumerate() {
                if self.narrow_layout.is_signalling(bits.into()) {
                    wide.set(index, wide.get(index) & !self.wide_layout.quiet_bit());
                }
            }
        }
        &self.wide
    }
}
