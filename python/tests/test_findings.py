"""Faults in released software, at the versions in requirements.txt, and what it gets right."""

import json
import runpy

import ml_dtypes
import numpy as np
import onnxruntime
import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__
from support import ROOT, causes, only_check, python

import allbits

cast = runpy.run_path(ROOT / "examples/audit_onnxruntime.py")["cast"]


def test_the_versions_are_the_pinned_ones():
    pins = (ROOT / "python/tests/requirements.txt").read_text().split()
    for module in (np, ml_dtypes, onnxruntime):
        assert f"{module.__name__}=={module.__version__}" in pins


def test_numpys_fp16_functions_round_twice():
    """Without its vector code, which differs between processors, NumPy narrows libm's float."""
    words = ["-m", "allbits", "numpy", "--op", "exp,sin,cos", "--json"]
    run = python(*words, NPY_DISABLE_CPU_FEATURES=" ".join(__cpu_dispatch__))
    checks = {check["name"]: check for check in json.loads(run.stdout)["checks"]}
    assert run.returncode == 1
    for name in ("numpy.exp", "numpy.exp (strided)"):
        assert {"operands": ["1F79"], "got": "3C08", "want": "3C07"} in checks[name]["examples"]
    for check in checks.values():
        assert causes(check) == {"double-rounding": check["mismatches"]}
        assert "fp32" in check["causes"][0]["detail"]


def test_numpys_nextafter_keeps_the_wrong_zero():
    check = only_check(allbits.audit(np.nextafter, format="fp16", op="nextafter", a=0))
    assert check["examples"] == [{"operands": ["0000", "8000"], "got": "0000", "want": "8000"}]
    assert causes(check) == {"zero-sign": 1}


@pytest.mark.parametrize("format", ["fp32", "fp64"])
def test_numpys_casts_to_fp16_only_leave_a_nan_signalling(format):
    job = {"format": format, "op": "convert", "to": "fp16", "inputs": "edges"}

    def cast(x):
        return x.astype(np.float16)

    assert list(causes(only_check(allbits.audit(cast, **job)))) == ["nan-bits"]
    assert only_check(allbits.audit(cast, any_nan=True, **job))["verdict"] == "exact"


def test_onnxruntimes_unsaturated_cast_saturates_from_480_to_496():
    job = {"format": "fp32", "op": "convert", "to": "e4m3fn", "a": "43000000-44FFFFFF"}
    check = only_check(allbits.audit(cast("fp32", "e4m3fn", saturate=0), **job))
    assert check["examples"][0] == {"operands": ["43F00000"], "got": "7E", "want": "7F"}
    assert causes(check) == {"saturation": 1 << 19}
    assert "from 480 to 495.99" in check["causes"][0]["detail"]
    assert allbits.audit(cast("fp32", "e4m3fn"), saturate=True, **job).passed


def test_onnxruntimes_cast_from_fp64_rounds_twice():
    check = only_check(allbits.audit(cast("fp64", "fp16"), format="fp64", op="convert", to="fp16"))
    assert causes(check) == {"double-rounding": check["mismatches"]}


def test_ml_dtypes_changes_when_the_processor_flushes():
    job = {"format": "bf16", "op": "convert", "to": "fp64"}
    assert allbits.audit(lambda x: x.astype(np.float64), **job).passed
    check = only_check(allbits.audit(lambda x: x.astype(np.float64), host_ftz=True, **job))
    assert causes(check) == {"flush-inputs": 254}
    assert "host_ftz=True" in check["reproduce"]
