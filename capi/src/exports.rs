//! The functions of `allbits.h`, which only turn pointers into references.
//!
//! Each function trusts its caller for what cannot be checked: that a non-null pointer points to
//! what the header says. Where a reference stands for a pointer, `None` is null.

#![allow(unsafe_code, reason = "C passes pointers, and finds functions by their names")]

use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::slice;
use std::sync::{Mutex, MutexGuard};

use allbits::float::Flags;
use anyhow::{Context, Result, anyhow, ensure};

use crate::boundary::{guarded, message};
use crate::oracle::Oracle;

const ERROR: c_int = -1;
const NO_FLAGS: c_int = 256;

type Handle = Mutex<Oracle>;
/// Memory that C need not have written yet.
type Slot<T> = MaybeUninit<T>;

fn lock(oracle: Option<&Handle>) -> Result<MutexGuard<'_, Oracle>> {
    let oracle = oracle.context("the oracle is null")?;
    oracle.lock().map_err(|_| anyhow!("the oracle has met a bug in allbits: open another"))
}

/// Whether an array is non-null. A misaligned pointer or an impossible length is an error.
fn is_given<T>(start: *const T, count: usize) -> Result<bool> {
    ensure!(count <= isize::MAX as usize / size_of::<T>(), "the count is too large");
    ensure!(start.is_aligned(), "an array is misaligned");
    Ok(!start.is_null())
}

/// # Safety
/// `start` is null, or the first of `count` elements that nothing changes during the call.
unsafe fn input<'a, T>(start: *const T, count: usize) -> Result<Option<&'a [T]>> {
    // SAFETY: the caller vouches for all that `is_given` does not check.
    Ok(is_given(start, count)?.then(|| unsafe { slice::from_raw_parts(start, count) }))
}

/// # Safety
/// `start` is null, or room for `count` elements that nothing else uses during the call.
unsafe fn output<'a, T>(start: *mut T, count: usize) -> Result<Option<&'a mut [Slot<T>]>> {
    // SAFETY: the caller vouches for all that `is_given` does not check.
    Ok(is_given(start, count)?.then(|| unsafe { slice::from_raw_parts_mut(start.cast(), count) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn allbits_open(options: *const c_char) -> Option<Box<Handle>> {
    guarded(None, || {
        ensure!(!options.is_null(), "the options are null");
        // SAFETY: the header asks for a C string.
        let options = unsafe { CStr::from_ptr(options) }.to_string_lossy();
        Ok(Some(Box::new(Mutex::new(Oracle::open(&options)?))))
    })
}

#[unsafe(no_mangle)]
extern "C" fn allbits_close(oracle: Option<Box<Handle>>) {
    drop(oracle);
}

#[unsafe(no_mangle)]
extern "C" fn allbits_error() -> *const c_char {
    message()
}

#[unsafe(no_mangle)]
extern "C" fn allbits_operands(oracle: Option<&Handle>) -> c_int {
    guarded(ERROR, || Ok(lock(oracle)?.arity().try_into()?))
}

#[unsafe(no_mangle)]
extern "C" fn allbits_eval(
    oracle: Option<&Handle>,
    a: u64,
    b: u64,
    c: u64,
    result: Option<&mut Slot<u64>>,
    flags: Option<&mut Slot<u8>>,
) -> c_int {
    guarded(ERROR, || {
        let mut oracle = lock(oracle)?;
        let case = [a, b, c];
        let mut kind = ERROR;
        let (result, flags) = result.zip(flags).context("the result or the flags are null")?;
        let operands = oracle.one_case(&case)?;
        oracle.evaluate(operands, |_, expected| {
            result.write(expected.word);
            flags.write(expected.flags.0);
            kind = expected.kind as c_int;
        })?;
        Ok(kind)
    })
}

#[unsafe(no_mangle)]
extern "C" fn allbits_check(
    oracle: Option<&Handle>,
    a: u64,
    b: u64,
    c: u64,
    result: u64,
    flags: c_int,
) -> c_int {
    guarded(ERROR, || {
        let mut oracle = lock(oracle)?;
        let case = [a, b, c];
        let flags = (flags != NO_FLAGS).then(|| flags_of(flags)).transpose()?;
        let operands = oracle.one_case(&case)?;
        Ok(oracle.check(operands, |_| (result, flags), |_, _| {})?.into())
    })
}

fn flags_of(bits: c_int) -> Result<Flags> {
    let flags = u8::try_from(bits).ok().map(Flags).filter(|&flags| Flags::ALL.contains(flags));
    flags.with_context(|| format!("the flags {bits:X} have more than five bits"))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn allbits_eval_many(
    oracle: Option<&Handle>,
    count: usize,
    operands: *const u64,
    results: *mut u64,
    flags: *mut u8,
    kinds: *mut u8,
) -> c_int {
    guarded(ERROR, || {
        let mut oracle = lock(oracle)?;
        let words = count.saturating_mul(oracle.arity());
        // SAFETY: the header asks for separate arrays of these lengths.
        let (operands, results, mut flags, mut kinds) = unsafe {
            let operands = input(operands, words)?;
            (operands, output(results, count)?, output(flags, count)?, output(kinds, count)?)
        };
        let (operands, results) = operands.zip(results).context(NULL_ARRAY)?;
        oracle.evaluate(operands, |index, expected| {
            results[index].write(expected.word);
            store(&mut flags, index, expected.flags.0);
            store(&mut kinds, index, expected.kind as u8);
        })?;
        Ok(0)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn allbits_check_many(
    oracle: Option<&Handle>,
    count: usize,
    operands: *const u64,
    results: *const u64,
    flags: *const u8,
    verdicts: *mut u8,
) -> c_int {
    guarded(ERROR, || {
        let mut oracle = lock(oracle)?;
        ensure!(count > 0, "there is no case to check");
        let words = count.saturating_mul(oracle.arity());
        // SAFETY: the header asks for separate arrays of these lengths.
        let (operands, results, flags, mut verdicts) = unsafe {
            let operands = input(operands, words)?;
            (operands, input(results, count)?, input(flags, count)?, output(verdicts, count)?)
        };
        let (operands, results) = operands.zip(results).context(NULL_ARRAY)?;
        flags_of(flags.unwrap_or_default().iter().fold(0, |any, flags| any | flags).into())?;
        let got = |index: usize| (results[index], flags.map(|flags| Flags(flags[index])));
        let keep = |index, verdict| store(&mut verdicts, index, verdict);
        Ok(oracle.check(operands, got, keep)?.into())
    })
}

const NULL_ARRAY: &str = "the operands or the results are null";

fn store(array: &mut Option<&mut [Slot<u8>]>, index: usize, byte: u8) {
    if let Some(array) = array {
        array[index].write(byte);
    }
}
