//! Finds a function in a shared library, inside a worker.

#![allow(unsafe_code, reason = "it calls the system's loader")]

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null;

use libloading::os::unix::Library;

/// `Dl_info`.
#[repr(C)]
struct Origin {
    file: *const c_char,
    others: [*const c_void; 3],
}

unsafe extern "C" {
    fn dladdr(address: *const (), origin: *mut Origin) -> c_int;
}

/// The address of a function of the library itself, which stays loaded.
pub(super) fn function(path: &str, symbol: &str) -> Result<*const (), String> {
    // Without a slash, the system would look everywhere but here.
    let is_here = Path::new(path).is_file();
    let library =
        open(&Path::new(if is_here && !path.contains('/') { "." } else { "" }).join(path));
    let library = library.map_err(|why| match path.contains(".so") {
        false if is_here => format!("{why}; lib: takes what `cc -shared -fPIC` builds"),
        _ => why,
    })?;
    let absent = format!("it exports no {symbol}");
    // SAFETY: only the address is taken.
    let function = *unsafe { library.get::<*const ()>(symbol) }
        .map_err(|_| format!("{absent}; `nm -D` lists its symbols, and C++ needs extern \"C\""))?;
    // The loader goes on to the libraries that this one needs, and libm's exp would pass for its own.
    let handle = library.into_raw();
    match file_of(function) {
        Some(file) if open(&file).is_ok_and(|home| home.into_raw() != handle) => {
            Err(format!("{absent}, and the one that it can call is that of {}", file.display()))
        }
        _ => Ok(function),
    }
}

fn open(path: &Path) -> Result<Library, String> {
    // SAFETY: whatever loading does, it does to this process alone.
    unsafe { Library::new(path) }.map_err(|error| {
        std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
    })
}

fn file_of(function: *const ()) -> Option<PathBuf> {
    let mut origin = Origin { file: null(), others: [null(); 3] };
    // SAFETY: `origin` has the layout that it fills in, and it does not follow the address.
    let is_known = unsafe { dladdr(function, &mut origin) } != 0 && !origin.file.is_null();
    // SAFETY: the loader keeps a library's name, ended by a zero, for as long as that is loaded.
    is_known.then(|| OsStr::from_bytes(unsafe { CStr::from_ptr(origin.file) }.to_bytes()).into())
}
