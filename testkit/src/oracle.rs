//! The comparison of a source with MPFR.

use allbits_float::{Batch, Source, ValueCodec, Values};
use allbits_gen::Oracle;

/// The values of a batch.
pub fn values(source: &dyn Source, batch: &Batch) -> Values {
    let mut values = Values::new(source.job());
    source.evaluate(batch, &mut values);
    values
}

/// Panics on the first case of the batch for which a source differs from the oracle.
pub fn assert_matches_oracle(source: &dyn Source, batch: &Batch) {
    let job = source.job();
    let (got, want) = (values(source, batch), values(&Oracle::new(job), batch));
    assert_eq!(got.len(), batch.len());
    if let Some(index) = (0..batch.len()).find(|&index| got.get(index) != want.get(index)) {
        let [got, want] =
            [&got, &want].map(|codes| ValueCodec::new(job.to()).decode(codes.get(index)));
        panic!("{job} {:?}: {got:X?}, but MPFR gives {want:X?}", batch.case_text(index));
    }
}
