"""`python -m allbits`, on the CPU.

The tests of PyTorch and JAX are skipped where those are not installed. They fail instead for each
library that ALLBITS_TEST_REQUIRE names, as in `ALLBITS_TEST_REQUIRE=jax,torch`.
"""

import importlib.util
import json
import os
import shlex
import signal
import sys

import numpy as np
import pytest
from support import python

import allbits
from allbits.__main__ import main
from allbits._libraries import FUNCTIONS, LIBRARIES, Library

RIGHT_SQRT = np.sqrt
FP16_SPANS = ("fp16", "3890-38C0", "4090-40C0")
FP16_TOP = ("fp16", "7BFF-7C00", "7E00")
REQUIRED = os.environ.get("ALLBITS_TEST_REQUIRE", "").split(",")


def needs(name):
    """A mark that skips a test if the library `name` is neither installed nor required."""
    is_skipped = name not in REQUIRED and not importlib.util.find_spec(name)
    return pytest.mark.skipif(is_skipped, reason=f"{name} is not installed")


each_library = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=needs(name)) for name in LIBRARIES]
)


@each_library
def test_each_row_is_the_operation_that_it_says(name):
    """Near 1/2 and 2 every function is close to its answer, and far from any other's."""
    column = LIBRARIES[name].namespace
    format, a, b = ("bf16", "3F10-3F30", "4010-4030") if name == "ml_dtypes" else FP16_SPANS
    for op in (op for op, names in FUNCTIONS.items() if getattr(names, column)):
        for first, second in ((a, b), (b, a)):
            arity = len(allbits._native.Job(format, op, None, 0).operands)
            spans = dict(zip("ab"[:arity], (first, second), strict=False))
            report = allbits.audit_library(name, format=format, op=op, max_ulp=16, **spans)
            assert report.passed, report


@each_library
def test_rows_that_differ_only_on_ties_and_special_values(name):
    format, top, nan = ("bf16", "7F7F-7F80", "7FC0") if name == "ml_dtypes" else FP16_TOP
    binary = ["eq", "lt", "le", "minimum", "maximum", "fmin", "fmax"]
    for a in (top, nan):
        allbits.audit_library(name, format=format, op=["isnan", "isinf"], a=a).assert_passed()
        allbits.audit_library(name, format=format, op=binary, a=a, b=top).assert_passed()


@each_library
def test_every_format_crosses_unchanged(name):
    library = LIBRARIES[name]
    formats = library.formats + library.storage
    report = allbits.audit_library(name, format=formats, op="convert", to="fp32", a=(2, 7))
    checks = report.to_dict()["checks"]
    runs = 1 if name == "jax" else 2
    assert sorted(check["format"] for check in checks) == sorted(formats * runs)
    # Those patterns are subnormal in bf16, and a library may flush them.
    assert {check["verdict"] for check in checks if check["format"] != "bf16"} == {"exact"}


@each_library
def test_a_missing_device_is_an_error(name):
    run = python("-m", "allbits", name, "--device", "abacus")
    assert (run.returncode, run.stdout) == (2, "")
    assert "abacus" in run.stderr
    assert "Traceback" not in run.stderr


def test_a_pass_exits_with_0():
    run = python("-m", "allbits", "numpy", "--op", "sqrt,mul", "--json")
    assert (run.returncode, run.stderr) == (0, "")
    report = json.loads(run.stdout)
    assert report["target"]["version"] == np.__version__
    found = [(check["name"], check["inputs"], check["verdict"]) for check in report["checks"]]
    assert found == [
        ("numpy.multiply", "edges", "exact"),
        ("numpy.multiply (strided)", "edges", "exact"),
        ("numpy.sqrt", "all", "exact"),
        ("numpy.sqrt (strided)", "all", "exact"),
    ]


def test_a_failure_exits_with_1_and_can_be_repeated(tmp_path):
    page = tmp_path / "report.html"
    run = python("-m", "allbits", "numpy", "--op=sqrt", "--round=rtz", "--json", "--html", page)
    assert run.returncode == 1
    assert "numpy.sqrt" in page.read_text()
    for check in json.loads(run.stdout)["checks"]:
        again = python(*shlex.split(check["reproduce"])[1:], "--json")
        assert (again.returncode, json.loads(again.stdout)["checks"][0]["cases"]) == (1, 1)


def plant(monkeypatch, takes_faulty_loop):
    """Makes `numpy.sqrt` wrong at 4, in the loop that some arrays take."""

    def sqrt(x):
        return np.where((x == 4) & takes_faulty_loop(x), np.float16(3), RIGHT_SQRT(x))

    monkeypatch.setattr(np, "sqrt", sqrt)


def verdicts(report):
    return {check["name"]: check["verdict"] for check in report.to_dict()["checks"]}


@pytest.mark.parametrize(
    ("takes_faulty_loop", "failing", "failing_again"),
    [
        (lambda x: not x.flags.c_contiguous, "numpy.sqrt (strided)", "numpy.sqrt (strided)"),
        (lambda x: x.flags.c_contiguous and x.size >= 64, "numpy.sqrt", "numpy.sqrt (repeated)"),
    ],
)
def test_a_fault_in_one_loop_is_found_and_its_command_fails_again(
    monkeypatch, capfd, takes_faulty_loop, failing, failing_again
):
    def failures(words):
        monkeypatch.setattr(sys, "argv", [*words, "--json"])
        assert main() == 1
        checks = json.loads(capfd.readouterr().out)["checks"]
        return [check for check in checks if check["verdict"] == "fail"]

    plant(monkeypatch, takes_faulty_loop)
    # The command would leave Ctrl-C to the system for the tests that follow.
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (check,) = failures(["allbits", "numpy", "--op", "sqrt"])
    assert (check["name"], check["mismatches"]) == (failing, 1)
    (check,) = failures(shlex.split(check["reproduce"])[2:])
    assert (check["name"], check["cases"]) == (failing_again, 1)


def test_a_baseline_without_strided_checks_holds_them_to_its_contiguous_ones(monkeypatch, tmp_path):
    def audit(takes_faulty_loop, **options):
        plant(monkeypatch, takes_faulty_loop)
        return allbits.audit_library("numpy", op="sqrt", **options)

    def baseline(takes_faulty_loop):
        saved = audit(takes_faulty_loop).to_dict()
        del saved["checks"][1:]
        (path := tmp_path / "baseline.json").write_text(json.dumps(saved))
        return path

    faulty = baseline(lambda _: True)
    assert set(verdicts(audit(lambda _: True, baseline=faulty)).values()) == {"known-deviation"}
    assert audit(lambda x: x.flags.c_contiguous, baseline=faulty).passed
    report = audit(lambda x: not x.flags.c_contiguous, baseline=baseline(lambda _: False))
    assert verdicts(report) == {"numpy.sqrt": "exact", "numpy.sqrt (strided)": "fail"}
    assert "save a new baseline" in str(report)


@needs("torch")
def test_pytorch_gets_tensors_that_are_strided(monkeypatch):
    import torch

    # NaNs are left out, since PyTorch's scalar loop loses their sign and so fails by itself.
    job = {"format": "bf16", "op": "neg", "a": "0-7F80"}
    allbits.audit_library("torch", **job).assert_passed()
    monkeypatch.setattr(torch, "negative", lambda x: -x if x.is_contiguous() else x)
    report = allbits.audit_library("torch", **job)
    assert verdicts(report) == {"torch.negative": "exact", "torch.negative (strided)": "fail"}


@needs("jax")
def test_jax_gets_fp64_operands_whatever_its_caller_has_set():
    import jax

    job = {"format": "fp64", "to": "fp16", "a": "0x3FF0000000000001-0x3FF000000000000F"}
    seen = []
    with jax.enable_x64(False), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Library, "cast", lambda _, to, x: seen.append(x.dtype) or x.astype(to))
        allbits.audit_library("jax", **job).assert_passed()
        assert not jax.config.jax_enable_x64
    assert set(seen) == {np.dtype(np.float64)}


@pytest.mark.parametrize(
    "words",
    ["", "scipy", "numpy --op erf", "numpy --op nope", "numpy --target cpu", "numpy --timeout 1"],
)
def test_anything_else_exits_with_2(words):
    run = python("-m", "allbits", *words.split())
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr
    assert "Traceback" not in run.stderr


def test_only_what_a_library_lacks_is_skipped(monkeypatch):
    def cast(_library, to, value):
        if to == np.float64:
            raise error
        return value.astype(to)

    monkeypatch.setattr(Library, "cast", cast)
    error = NotImplementedError("no doubles here")
    report = allbits.audit_library("numpy", format="fp16", op="convert", any_nan=True)
    found = {check["to"]: check.get("reason") for check in report.to_dict()["checks"]}
    assert (report.passed, found) == (True, {"fp32": None, "fp64": "no doubles here"})
    with pytest.raises(ValueError, match="nothing was checked"):
        allbits.audit_library("numpy", to="fp64")
    error = RuntimeError("the device is lost")
    with pytest.raises(allbits.AuditError, match="fp16 convert to fp64.*the device is lost"):
        allbits.audit_library("numpy", format="fp16", op="convert")
