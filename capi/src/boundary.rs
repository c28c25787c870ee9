//! Keeps errors and panics from crossing into C, and stores their messages.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use allbits::runners::foreign::FloatMode;
use anyhow::Result;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Stores the text that [`message`] returns on this thread.
#[cold]
pub fn set_message(text: &str) {
    let text = CString::new(text.replace('\0', " ")).unwrap_or_default();
    // A call from a destructor may come after the thread's own variables are gone.
    let _ = MESSAGE.try_with(|message| message.replace(text));
}

/// This thread's last message.
pub fn message() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs `work` in the default floating-point mode. On an error or a panic, this stores a message
/// and returns `failure`.
#[inline]
pub fn guarded<R>(failure: R, work: impl FnOnce() -> Result<R>) -> R {
    let in_plain_mode = || match FloatMode::current() {
        FloatMode::PLAIN => work(),
        _ => FloatMode::plain(work),
    };
    // A panic can leave only the oracle inconsistent, and it poisons the oracle's lock.
    match catch_unwind(AssertUnwindSafe(in_plain_mode)) {
        Ok(Ok(result)) => return result,
        Ok(Err(error)) => set_message(&format!("{error:#}")),
        Err(_) => set_message("a bug in allbits, which stderr describes"),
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
