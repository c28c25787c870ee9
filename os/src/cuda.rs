//! Where the system keeps NVIDIA's driver and the CUDA toolkit.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};

/// The folders where a toolkit is usually installed, in the order in which to try them.
pub const TOOLKIT_ROOTS: [&str; 3] = ["/usr/local/cuda", "/opt/cuda", "/usr"];

/// The NVRTC library of a toolkit that NVIDIA's installer, Debian, conda or pip put in `root`.
pub fn find_nvrtc(root: &Path) -> Option<PathBuf> {
    let debian = format!("lib/{ARCH}-linux-gnu");
    let folders = ["lib64", "lib", &debian, "cuda_nvrtc/lib"];
    folders.iter().find_map(|folder| file_with_prefix(&root.join(folder), "libnvrtc.so"))
}

/// The library of built-in functions that belongs to the NVRTC library `nvrtc`.
pub fn find_nvrtc_builtins(nvrtc: &Path) -> Option<PathBuf> {
    file_with_prefix(nvrtc.parent()?, "libnvrtc-builtins.so")
}

/// The folder that has `cuda_fp16.h`, in a toolkit that is installed in `root`.
pub fn find_headers(root: &Path) -> Option<PathBuf> {
    let conda = format!("targets/{ARCH}-linux/include");
    let folders = ["include", &conda, "cuda_runtime/include"].map(|folder| root.join(folder));
    folders.into_iter().find(|folder| folder.join("cuda_fp16.h").is_file())
}

/// The release of the NVIDIA driver, such as `580.95.05`. Only Linux reports one.
pub fn driver_release() -> Option<String> {
    let text = std::fs::read_to_string("/proc/driver/nvidia/version").ok()?;
    let is_release =
        |word: &&str| word.contains('.') && word.split('.').all(|part| part.parse::<u32>().is_ok());
    text.split_whitespace().find(is_release).map(str::to_owned)
}

/// The file in `folder` whose name starts with `prefix`. Among several, the last by name is chosen.
fn file_with_prefix(folder: &Path, prefix: &str) -> Option<PathBuf> {
    let entries = folder.read_dir().ok()?.flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .max()
}
