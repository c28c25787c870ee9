//! The process that loads a library and calls it. It only moves bits, and never computes with a float.

#![allow(unsafe_code, reason = "it calls foreign code on shared memory")]

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::transmute;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::MmapRaw;
use rustix::process::{Resource, Rlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::load;
use super::mode::HostMode;
use crate::foreign::FloatMode;

/// The first argument of a worker. The second says what to call.
pub const WORKER_ARGUMENT: &str = "--serve-library";
/// Enough to hide the switch between processes, and few enough to stay in cache.
pub(super) const MOST_CASES: usize = 1 << 16;
/// A worker's reply. Any other begins a message.
pub(super) const DONE: u8 = 0;

/// The C type of an operand or a result.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct Operand {
    pub bytes: usize,
    pub is_float: bool,
    pub is_signed: bool,
}

/// A function and how to call it.
#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Call {
    pub path: String,
    pub symbol: String,
    pub arity: usize,
    pub operand: Operand,
    pub result: Operand,
    /// Any result but 0 means true, as from C's `isinf`.
    pub returns_truth: bool,
    pub batch: bool,
    pub flags: bool,
    pub mode: HostMode,
    /// The worker starts with these variables.
    #[serde(skip)]
    pub environment: Vec<(String, String)>,
    /// Its `LD_PRELOAD`, if the library has to be loaded in that way.
    #[serde(skip)]
    pub preloads: Option<OsString>,
}

#[derive(Clone, Copy)]
pub(super) enum Column {
    Operand(usize),
    Results,
    Flags,
}

/// What the runner and a worker share, and take turns to use.
pub(super) struct Memory(MmapRaw);

impl Memory {
    /// With room to read a whole word at the last case. The odd size spreads columns over the cache.
    const COLUMN_BYTES: usize = 8 * MOST_CASES + 320;
    const HEAD_BYTES: usize = 64;
    pub const BYTES: usize = Self::HEAD_BYTES + 5 * Self::COLUMN_BYTES;

    pub fn map(file: &File) -> io::Result<Self> {
        let map = MmapRaw::map_raw(file)?;
        if map.len() == Self::BYTES {
            Ok(Self(map))
        } else {
            Err(io::ErrorKind::InvalidInput.into())
        }
    }

    /// The case that the worker is on.
    pub fn position(&self) -> &AtomicUsize {
        // SAFETY: the mapping starts at a page, and its head is used in no other way.
        unsafe { AtomicUsize::from_ptr(self.0.as_mut_ptr().cast()) }
    }

    fn start(&self, column: Column) -> *mut u8 {
        let number = match column {
            Column::Operand(position) => position.min(2),
            Column::Results => 3,
            Column::Flags => 4,
        };
        self.0.as_mut_ptr().wrapping_add(Self::HEAD_BYTES + number * Self::COLUMN_BYTES)
    }

    pub fn column(&mut self, column: Column) -> &mut [u8] {
        // SAFETY: it lies inside the mapping, and the other process waits for its turn.
        unsafe { std::slice::from_raw_parts_mut(self.start(column), Self::COLUMN_BYTES) }
    }
}

/// Runs a worker to its end. Its stdin is the socket, and its stdout the shared memory.
pub fn serve(call: &str) -> u8 {
    let Ok(mut socket) = io::stdin().as_fd().try_clone_to_owned().map(File::from) else {
        return 2;
    };
    let Err(error) = answer(call, &mut socket) else { return 0 };
    let _ = write!(socket, "{error}");
    2
}

fn answer(call: &str, socket: &mut File) -> Result<(), Box<dyn std::error::Error>> {
    let call: Call = serde_json::from_str(call)?;
    let mut memory = Memory::map(&io::stdout().as_fd().try_clone_to_owned()?.into())?;
    // The library may read and print as it likes, and a crash leaves no core file.
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;

    // A process starts in the plain mode, so any other is the doing of the library.
    let function = load::function(&call.path, &call.symbol)?;
    let mut mode = call.mode.enter(FloatMode::current())?;

    let run = match (call.batch, call.result.is_float) {
        (true, _) => call_batch,
        (false, true) => each_loop::<true>(&call),
        (false, false) => each_loop::<false>(&call),
    };

    let mut order = [0; size_of::<usize>()];
    while socket.write_all(&[DONE]).and_then(|()| socket.read_exact(&mut order)).is_ok() {
        let count = usize::from_ne_bytes(order).min(MOST_CASES);
        if call.flags {
            memory.column(Column::Flags)[..count].fill(0);
        }
        // What a call changes stays for later batches, as it does for the library's users.
        // SAFETY: nothing here computes with floats. The user vouches for the function's
        // signature, and if that is wrong only this process suffers.
        mode = unsafe {
            mode.around(|| {
                run(function, &call, &memory, count);
                FloatMode::current()
            })
        };
        call.mode.check(mode)?;
    }
    Ok(())
}

type Loop = unsafe fn(*const (), &Call, &Memory, usize);

/// The common calls have loops of their own, whose state fits in the registers that a call keeps.
fn each_loop<const FLOAT_RESULT: bool>(call: &Call) -> Loop {
    let is_plain = !(call.flags || call.returns_truth || call.operand.is_signed);
    match (is_plain, call.arity, call.operand.bytes) {
        (true, 1, 4) => call_each::<FLOAT_RESULT, 1, 4>,
        (true, 2, 2) => call_each::<FLOAT_RESULT, 2, 2>,
        (true, 2, 4) => call_each::<FLOAT_RESULT, 2, 4>,
        (true, 3, 2) => call_each::<FLOAT_RESULT, 3, 2>,
        _ => call_each::<FLOAT_RESULT, 3, ANY>,
    }
}

/// In place of an operand's size: the loop heeds all that the [`Call`] says.
const ANY: usize = 0;

/// `void f(const T *a, const T *b, R *results, size_t count, uint8_t *flags)`, for two operands.
unsafe fn call_batch(function: *const (), call: &Call, memory: &Memory, count: usize) {
    let address = |column| memory.start(column).expose_provenance();
    let mut words = [0, 1, 2, 0, 0, 0].map(|position| address(Column::Operand(position)));
    let rest = [address(Column::Results), count, address(Column::Flags)];
    words[call.arity..][..3].copy_from_slice(&rest);
    let [a, b, c, d, e, f] = words;
    type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize);
    // SAFETY: six words go in registers, and a function ignores those that it does not take.
    unsafe { transmute::<*const (), Function>(function)(a, b, c, d, e, f) }
}

/// Each operand goes in both an integer and a vector register. On x86-64 and AArch64, `_Float16`,
/// `__bf16` and `float` lie in the low bits of the register that a `double` would, so one type of
/// call serves them all, whether or not a compiler here has them.
unsafe fn call_each<const FLOAT_RESULT: bool, const ARITY: usize, const BYTES: usize>(
    function: *const (),
    call: &Call,
    memory: &Memory,
    count: usize,
) {
    type Function<R> = unsafe extern "C" fn(u64, u64, u64, u64, f64, f64, f64) -> R;
    let Call { mut operand, result, .. } = *call;
    if BYTES != ANY {
        operand = Operand { bytes: BYTES, is_signed: false, ..operand };
    }
    let returns_truth = BYTES == ANY && call.returns_truth;
    let columns = [0, 1, 2].map(|at: usize| memory.start(Column::Operand(at.min(ARITY - 1))));
    let (results, flags) = (memory.start(Column::Results), memory.start(Column::Flags));
    let mask = u64::MAX >> (64 - 8 * operand.bytes);
    let sign = if operand.is_signed { mask / 2 + 1 } else { 0 };
    // The pointer to the flags takes the first integer register that no operand does.
    let integers = if operand.is_float { 0 } else { call.arity };
    let position = memory.position();
    for index in 0..count {
        position.store(index, Ordering::Relaxed);
        // SAFETY: `count` words and eight more bytes fit in a column. The caller vouches for the
        // function, which ignores the registers that it does not take.
        unsafe {
            let [a, b, c] = columns.map(|column| {
                let word = column.add(index * operand.bytes).cast::<u64>().read_unaligned();
                ((u64::from_le(word) & mask) ^ sign).wrapping_sub(sign)
            });
            let raised = if BYTES == ANY { flags.add(index).expose_provenance() as u64 } else { 0 };
            let or_flags =
                |register, word| if BYTES != ANY || register < integers { word } else { raised };
            let (i, j, k) = (or_flags(0, a), or_flags(1, b), or_flags(2, c));
            let [x, y, z] = [a, b, c].map(f64::from_bits);
            let word = if FLOAT_RESULT {
                transmute::<*const (), Function<f64>>(function)(i, j, k, raised, x, y, z).to_bits()
            } else {
                transmute::<*const (), Function<u64>>(function)(i, j, k, raised, x, y, z)
            };
            let word = if returns_truth { (word as u32 != 0).into() } else { word };
            // The next result overwrites the bytes that this one does not have.
            results.add(index * result.bytes).cast::<u64>().write_unaligned(word.to_le());
        }
    }
}
