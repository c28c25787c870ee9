"""`--profile nvidia` against the conversions in NVIDIA's headers, which also run on a host."""

import ctypes
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from exported import export, view

INCLUDE = Path(sysconfig.get_path("purelib")) / "nvidia/cu13/include"
NEAREST = [(name, "rne") for name in ("e4m3fn", "e5m2", "e2m3fn", "e3m2fn", "e2m1fn")]


@pytest.fixture(scope="module")
def casts(tmp_path_factory: pytest.TempPathFactory) -> ctypes.CDLL:
    library = tmp_path_factory.mktemp("cuda") / "casts.so"
    source = Path(__file__).with_name("cuda_casts.cpp")
    subprocess.run(["c++", "-shared", "-fPIC", "-I", INCLUDE, source, "-o", library], check=True)
    return ctypes.CDLL(str(library))


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize(("name", "mode"), [*NEAREST, ("e8m0", "rtz"), ("e8m0", "rup")])
def test_every_bit_of_a_cast(casts: ctypes.CDLL, name: str, mode: str, saturate: bool) -> None:
    rules = f"--profile nvidia --round {mode}" + " --saturate" * saturate
    patterns, ours = export(f"--format fp32 --op convert --to {name} --inputs edges {rules}")
    operands, theirs = view(patterns, np.float32), np.empty(len(ours), np.uint8)
    casts[name](operands.ctypes, theirs.ctypes, ctypes.c_long(len(ours)), saturate, mode == "rup")
    np.testing.assert_array_equal(ours, theirs)
