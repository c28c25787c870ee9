//! The system's C library of mathematical functions.

#![allow(unsafe_code, reason = "it calls into C")]

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use libloading::Library;

/// The library's name with glibc, with other C libraries, and on macOS.
const NAMES: [&str; 3] = ["libm.so.6", "libm.so", "libSystem.dylib"];

/// The system's libm, if it can be loaded. The library stays loaded until the process ends.
pub fn library() -> Option<&'static Library> {
    static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
        // SAFETY: the C library's initialisers ask nothing of the program that loads it.
        NAMES.into_iter().find_map(|name| unsafe { Library::new(name) }.ok())
    });
    LIBRARY.as_ref()
}

/// The name and version of the system's libm, such as `glibc 2.36`. Only glibc reports them.
pub fn version() -> Option<String> {
    type GetVersion = extern "C" fn() -> *const c_char;
    // SAFETY: glibc declares the function with this type, and the string that the function returns
    // lasts as long as the library.
    let version =
        unsafe { CStr::from_ptr(library()?.get::<GetVersion>("gnu_get_libc_version").ok()?()) };
    Some(format!("glibc {}", version.to_string_lossy()))
}
