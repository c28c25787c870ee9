//! The allbits oracle behind a C interface. `include/allbits.h` is its documentation.

mod boundary;
mod exports;
mod oracle;
