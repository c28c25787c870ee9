//! What keeps errors and panics on this side of a call.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use allbits::runners::foreign::FloatMode;
use anyhow::Result;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Leaves a message for [`message`].
#[cold]
pub fn explain(text: &str) {
    let text = CString::new(text.replace('\0', " ")).unwrap_or_default();
    // A call from a destructor may come after the thread's own variables are gone.
    let _ = MESSAGE.try_with(|message| message.replace(text));
}

/// This thread's last message.
pub fn message() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// What `work` gives, or else `failure` and a message.
#[inline]
pub fn guarded<R>(failure: R, work: impl FnOnce() -> Result<R>) -> R {
    let in_plain_mode = || match FloatMode::current() {
        FloatMode::PLAIN => work(),
        _ => FloatMode::plain(work),
    };
    // A panic poisons the lock of the only state that it could have left in pieces.
    match catch_unwind(AssertUnwindSafe(in_plain_mode)) {
        Ok(Ok(result)) => return result,
        Ok(Err(error)) => explain(&format!("{error:#}")),
        Err(_) => explain("a bug in allbits, which stderr describes"),
    }
    failure
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        assert_eq!(guarded(-1, || panic!("planted")), -1);
        assert!(MESSAGE.with_borrow(|message| message.to_bytes().starts_with(b"a bug")));
    }
}
