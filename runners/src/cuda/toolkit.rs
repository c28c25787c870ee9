//! Finds NVRTC and the headers that the math library needs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use allbits_os::cuda::{TOOLKIT_ROOTS, find_headers, find_nvrtc};

const ROOT_VARIABLES: [&str; 3] = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"];
const NOT_FOUND: &str =
    "no CUDA toolkit: set CUDA_HOME, or pip install nvidia-cuda-nvrtc nvidia-cuda-runtime";

/// The parts of a CUDA toolkit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Toolkit {
    /// The folder that the toolkit is installed in.
    pub root: PathBuf,
    /// The shared library of NVRTC.
    pub nvrtc: PathBuf,
    /// The folder with `cuda_fp16.h`.
    pub include: PathBuf,
}

impl Toolkit {
    /// Finds a toolkit through the environment, in the usual folders or among Python's packages.
    pub fn find() -> Result<Self, String> {
        let named =
            ROOT_VARIABLES.into_iter().filter_map(env::var_os).filter(|root| !root.is_empty());
        let roots = named.map(PathBuf::from).chain(TOOLKIT_ROOTS.map(PathBuf::from));
        let wheels = std::iter::once_with(python_paths).flatten();
        let wheels =
            wheels.flat_map(|packages| ["nvidia/cu13", "nvidia"].map(|name| packages.join(name)));
        roots.chain(wheels).find_map(|root| Self::at(&root)).ok_or_else(|| NOT_FOUND.to_owned())
    }

    /// The toolkit in `root`, laid out by NVIDIA's installer, Debian, conda or the wheels.
    pub fn at(root: &Path) -> Option<Self> {
        Some(Self { root: root.to_owned(), nvrtc: find_nvrtc(root)?, include: find_headers(root)? })
    }
}

/// Where `python3` looks for packages, without the current folder.
fn python_paths() -> Vec<PathBuf> {
    let output =
        Command::new("python3").args(["-c", "import sys; print(*sys.path, sep='\\n')"]).output();
    let text = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned());
    text.unwrap_or_default().lines().map(PathBuf::from).filter(|path| path.is_absolute()).collect()
}
