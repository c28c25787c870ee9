//! Loads a library so that its symbols bind as in a program that is linked to it first.
//!
//! A worker has libm and libgcc loaded already, and an ordinary `dlopen` would prefer their `expf`
//! or `__truncsfhf2` to the library's own. `RTLD_DEEPBIND` reverses that for the library and its
//! dependencies, and leaves the worker's own calls alone. Where it cannot, they are preloaded.

#![allow(unsafe_code, reason = "it calls the system's loader")]

use std::ffi::{CStr, OsStr, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null;

use libloading::os::unix::{Library, RTLD_LAZY};

use crate::foreign::named_files::{self, Dependency, can_be_preloaded, loader_path};

/// Only glibc has it. macOS needs none, since each symbol records the library that it comes from.
const RTLD_DEEPBIND: c_int = if cfg!(target_env = "gnu") { 8 } else { 0 };
const RTLD_NOLOAD: c_int = if cfg!(target_os = "linux") { 4 } else { 0x10 };

/// `Dl_info`.
#[repr(C)]
struct Origin {
    file: *const c_char,
    others: [*const c_void; 3],
}

unsafe extern "C" {
    fn dladdr(address: *const (), origin: *mut Origin) -> c_int;
}

/// A worker's `LD_PRELOAD`, if `RTLD_DEEPBIND` would not bind the library as a program does.
///
/// That is so if the user preloads something, which it would bypass, or if the library brings its
/// own copy of one that the worker has, such as `libgcc_s.so.1`. An allocator such as jemalloc also
/// has to serve the C library. This process stands in for the worker, which is the same program.
pub(super) fn preloads(path: &str) -> Result<Option<OsString>, String> {
    let mut libraries = named_files::of_library(path);
    // The C library and its loader come last in any program.
    libraries.retain(|Dependency { name, .. }| name != "libc.so.6" && !name.contains("ld-linux"));
    let is_shadowed = |Dependency { name, file }: &Dependency| {
        loaded(Path::new(name)).is_some_and(|handle| loaded(file) != Some(handle))
    };
    let is_allocator = |library: &Dependency| {
        library.file.file_name().is_some_and(|name| name.to_string_lossy().contains("malloc"))
    };
    let is_needed = cfg!(target_env = "musl")
        || std::env::var_os("LD_PRELOAD").is_some_and(|list| !list.is_empty())
        || libraries.iter().any(|library| is_shadowed(library) || is_allocator(library));
    if !is_needed {
        return Ok(None);
    }
    let files = libraries.iter().map(|library| &library.file);
    match files.clone().find(|file| !can_be_preloaded(file)) {
        Some(file) => Err(format!(
            "{} has to be preloaded, so its path may have no space or colon",
            file.display()
        )),
        None => Ok(Some(named_files::preloads(files))),
    }
}

/// The address of a function of the library itself, which stays loaded.
pub(super) fn function(path: &str, symbol: &str) -> Result<*const (), String> {
    share_environment();
    // The flag has no effect on a library that was preloaded, but a sanitizer would refuse it.
    let path = PathBuf::from(loader_path(path));
    let library = open(&path, if loaded(&path).is_some() { 0 } else { RTLD_DEEPBIND });
    let library = library.map_err(|why| match path.to_string_lossy().contains(".so") {
        false if path.is_file() => format!("{why}; lib: takes what `cc -shared -fPIC` builds"),
        _ => why,
    })?;
    let absent = format!("it exports no {symbol}");
    // SAFETY: only the address is taken.
    let function = *unsafe { library.get::<*const ()>(symbol) }
        .map_err(|_| format!("{absent}; `nm -D` lists its symbols, and C++ needs extern \"C\""))?;
    // The loader goes on to the libraries that this one needs, and libm's exp would pass for its own.
    let handle = library.into_raw();
    match file_of(function) {
        Some(file) if loaded(&file).is_some_and(|home| home != handle) => {
            Err(format!("{absent}, and the one that it can call is that of {}", file.display()))
        }
        _ => Ok(function),
    }
}

/// A program such as Debian's Python has a copy of `environ`, and leaves the C library's own null.
/// That is the one which `RTLD_DEEPBIND` finds.
fn share_environment() {
    let Ok(libc) = open(Path::new("libc.so.6"), RTLD_NOLOAD) else { return };
    // SAFETY: both symbols are pointers, and the worker has no other thread.
    unsafe {
        let places = [libc, Library::this()].map(|scope| scope.get::<*mut *const ()>("environ"));
        if let [Ok(own), Ok(used)] = places {
            **own = **used;
        }
    }
}

fn open(path: &Path, flags: c_int) -> Result<Library, String> {
    // SAFETY: only a worker loads anything new, and whatever that does, it does to the worker.
    unsafe { Library::open(Some(path), RTLD_LAZY | flags) }.map_err(|error| {
        std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
    })
}

/// The handle of a library, if this process has loaded it.
fn loaded(path: &Path) -> Option<*mut c_void> {
    open(path, RTLD_NOLOAD).ok().map(Library::into_raw)
}

fn file_of(function: *const ()) -> Option<PathBuf> {
    let mut origin = Origin { file: null(), others: [null(); 3] };
    // SAFETY: `origin` has the layout that it fills in, and it does not follow the address.
    let is_known = unsafe { dladdr(function, &mut origin) } != 0 && !origin.file.is_null();
    // SAFETY: the loader keeps a library's name, ended by a zero, for as long as that is loaded.
    is_known.then(|| OsStr::from_bytes(unsafe { CStr::from_ptr(origin.file) }.to_bytes()).into())
}
