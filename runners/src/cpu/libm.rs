//! The system's C library of mathematical functions.
//!
//! It is opened at run time, since the linker would take `sqrtf`, `fmaf` and others from Rust's own
//! run-time library, and since only newer systems have some of the functions.
#![allow(unsafe_code, reason = "calls into C")]

use std::sync::LazyLock;

use allbits_float::{Op, Patterns};
use libloading::Library;

use super::kernel::Columns;

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: the C library's initialisers ask nothing of the program that loads it.
    let open = |name| unsafe { Library::new(name) }.ok();
    ["libm.so.6", "libm.so", "libSystem.dylib", "ucrtbase.dll"].into_iter().find_map(open)
});

/// Operations that C or IEEE 754 wants correctly rounded. The other functions are only measured.
pub(super) const EXACT: &[(Op, &str)] = &[
    (Op::Sqrt, "sqrtf"),
    (Op::Fma, "fmaf"),
    (Op::Rint, "rintf"),
    (Op::Fmod, "fmodf"),
    (Op::Remainder, "remainderf"),
    (Op::Abs, "fabsf"),
    (Op::Copysign, "copysignf"),
    (Op::Minimum, "fminimumf"),
    (Op::Maximum, "fmaximumf"),
    (Op::MinimumNumber, "fminimum_numf"),
    (Op::MaximumNumber, "fmaximum_numf"),
    (Op::Fmin, "fminf"),
    (Op::Fmax, "fmaxf"),
];

/// A function of `float`s.
#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    Unary(extern "C" fn(f32) -> f32),
    Binary(extern "C" fn(f32, f32) -> f32),
    Ternary(extern "C" fn(f32, f32, f32) -> f32),
}

impl Function {
    /// `name` is the C standard's `float` function for `op`.
    pub fn find(op: Op, name: &str) -> Option<Self> {
        let library = LIBRARY.as_ref()?;
        // SAFETY: such a function takes as many floats as the operation has operands, accepts any,
        // and returns one. The library is never closed.
        unsafe {
            Some(match op.row().arity {
                1 => Self::Unary(*library.get(name).ok()?),
                2 => Self::Binary(*library.get(name).ok()?),
                _ => Self::Ternary(*library.get(name).ok()?),
            })
        }
    }

    /// Replaces `results` with those for some fp32 operands.
    pub fn run(self, operands: Columns, results: &mut Patterns) {
        let [a, b, c] = operands.map(Patterns::narrow);
        results.resize(a.len());
        for index in 0..a.len() {
            let [a, b, c] = [a, b, c].map(|column| f32::from_bits(column[index]));
            let result = match self {
                Self::Unary(function) => function(a),
                Self::Binary(function) => function(a, b),
                Self::Ternary(function) => function(a, b, c),
            };
            results.set(index, result.to_bits().into());
        }
    }
}

/// As in `glibc 2.36`, if the library tells.
pub(super) fn version() -> Option<String> {
    type Version = extern "C" fn() -> *const std::ffi::c_char;
    // SAFETY: glibc declares it so, and it returns a string that lasts as long as the library.
    let version = unsafe {
        std::ffi::CStr::from_ptr(LIBRARY.as_ref()?.get::<Version>("gnu_get_libc_version").ok()?())
    };
    Some(format!("glibc {}", version.to_string_lossy()))
}
