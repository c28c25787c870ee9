"""What a callable is given, and what becomes of one that misbehaves."""

import math
import multiprocessing
import os
import platform
import signal
import threading
import time

import ml_dtypes
import numpy as np
import pytest
from support import bits, causes, only_check, sqrt16

import allbits

SQRT = {"format": "fp16", "op": "sqrt"}
FEW_SUMS = {"format": "fp16", "op": "add", "a": "3C00-3C0F"}
flushes = pytest.mark.skipif(
    platform.machine() not in ("x86_64", "aarch64", "arm64"), reason="no known flushing mode"
)


@pytest.mark.parametrize(
    ("format", "options", "dtype", "sign"),
    [
        ("fp16", {}, np.float16, 1 << 15),
        ("bf16", {}, ml_dtypes.bfloat16, 1 << 15),
        ("e4m3fn", {}, ml_dtypes.float8_e4m3fn, 1 << 7),
        ("e2m1fn", {}, ml_dtypes.float4_e2m1fn, 1 << 3),
        ("tf32", {}, np.float32, 1 << 31),
        ("ef32", {}, np.float32, 1 << 31),
        ("pxr24", {}, np.float32, 1 << 31),
        ("bf16", {"bits": True}, np.uint16, 1 << 15),
        ("fp24", {"bits": True}, np.uint32, 1 << 23),
        ("tf32", {"bits": True}, np.uint32, 1 << 18),
        ("tf32", {"bits": True, "container": "fp32"}, np.uint32, 1 << 31),
    ],
)
def test_arrays_have_the_real_dtype(format, options, dtype, sign):
    def negate(x):
        assert (x.dtype, x.ndim) == (dtype, 1)
        return (bits(x) ^ sign).view(dtype)

    check = only_check(allbits.audit(negate, format=format, op="neg", **options))
    assert (check["verdict"], check["exhaustive"]) == ("exact", True)
    assert not allbits.audit(lambda x: x, format=format, op="neg", a=1, **options).passed


def test_a_float32_that_is_no_tf32_never_passes():
    job = {"format": "tf32", "op": "recip"}
    with pytest.raises(allbits.AuditError, match="input 40400000.*0.333.* is not rounded to tf32"):
        allbits.audit(np.reciprocal, a=0x20200, **job)
    words = job | {"bits": True, "container": "fp32", "a": 0x40400000}
    assert allbits.audit(lambda x: np.uint32([0x3EAAA000]), **words).passed
    assert not allbits.audit(lambda x: np.uint32([0x3EAAA001]), **words).passed


def test_bits_above_a_narrow_result_fail():
    assert not allbits.audit(lambda x: x ^ 0x18, format="e2m1fn", op="neg", bits=True).passed


def test_comparisons_wide_results_and_text():
    assert allbits.audit(np.less, **FEW_SUMS | {"op": "lt"}).passed
    widening = {"format": "fp16", "op": "convert", "to": float, "any_nan": True}
    assert allbits.audit(lambda x: x.astype(float), **widening).passed

    job = {"format": "decimal", "op": "convert", "to": "e3m2fn"}
    assert allbits.audit(lambda texts: allbits.answers(texts, **job).results, **job).passed
    through_double = allbits.audit(lambda x: x.astype(float).astype(allbits.dtype("e3m2fn")), **job)
    assert not through_double.passed


def test_flags_are_compared_if_returned():
    def flagged(x):
        found = allbits.answers(x, **SQRT)
        return found.results, found.flags

    assert only_check(allbits.audit(flagged, **SQRT))["verdict"] == "exact"
    check = only_check(allbits.audit(lambda x: (sqrt16(x), np.zeros(len(x), np.uint8)), **SQRT))
    assert list(causes(check)) == ["flags"]


@pytest.mark.parametrize(
    ("fn", "message"),
    [
        (lambda x: None, "returned None"),
        (lambda x: sqrt16(x)[:-1], r"shape \(65535,\), not \(65536,\)"),
        (lambda x: sqrt16(x)[:0], r"shape \(0,\)"),
        (lambda x: np.tile(sqrt16(x), 2), r"shape \(131072,\)"),
        (lambda x: sqrt16(x)[:, None], r"shape \(65536, 1\)"),
        (lambda x: x[0], r"shape \(\)"),
        (lambda x: iter(sqrt16(x)), r"shape \(\)"),
        (lambda x: sqrt16(x).astype(np.float32), "dtype float32, not float16.*astype"),
        (lambda x: sqrt16(x).view(ml_dtypes.bfloat16), "dtype bfloat16"),
        (lambda x: bits(sqrt16(x)), "dtype uint16.*bits=True"),
        (lambda x: sqrt16(x).astype(">f2"), "dtype >f2"),
        (lambda x: sqrt16(x).tolist(), "dtype float64"),
        (lambda x: (sqrt16(x), np.zeros(0, np.uint8)), "flags have the shape"),
        (lambda x, y: x, "TypeError"),
    ],
)
def test_results_of_the_wrong_form_raise(fn, message):
    with pytest.raises(allbits.AuditError, match=f"batch from 0000 to FFFF.*{message}"):
        allbits.audit(fn, **SQRT)


@pytest.mark.parametrize("fn", [math.fabs, lambda x: -x if x < 0 else abs(x)])
def test_a_function_of_scalars_is_told_how_to_take_arrays(fn):
    with pytest.raises(allbits.AuditError, match=r"vectorize\(fn, otypes=\['float16'\]\)"):
        allbits.audit(fn, format="fp16", op="abs")
    assert allbits.audit(np.vectorize(fn, otypes=["float16"]), format="fp16", op="abs").passed


def test_an_operation_that_does_not_suit_is_refused():
    with pytest.raises(TypeError, match="sqrt takes 1 operand.*add has 2"):
        allbits.audit(np.sqrt, **FEW_SUMS)
    with pytest.raises(TypeError, match="op is a name"):
        allbits.audit(np.sqrt, format="fp16", op=np.sqrt)


def test_an_exception_names_its_batch_and_ends_the_audit():
    calls = []

    def add(a, b):
        calls.append(f"from {bits(a)[0]:04X} {bits(b)[0]:04X} to {bits(a)[-1]:04X} FFFF")
        if len(calls) == 3:
            raise KeyError("third")
        return a + b

    with pytest.raises(allbits.AuditError, match="KeyError: 'third'") as caught:
        allbits.audit(add, format="fp16", op="add")
    assert len(calls) == 3
    assert calls[-1] in str(caught.value)
    assert isinstance(caught.value.__cause__, KeyError)


def test_operands_may_be_changed_and_kept():
    kept = []

    def add_in_place(a, b):
        kept.append((b, b.copy()))
        return np.add(a, b, out=a)

    def zero_everything(a, b):
        a[:] = b[:] = 0
        return a

    assert allbits.audit(add_in_place, **FEW_SUMS).passed
    assert all((bits(b) == bits(copy)).all() for b, copy in kept)
    assert not allbits.audit(zero_everything, **FEW_SUMS).passed


def test_results_may_be_strided_or_one_reused_buffer():
    buffer = np.empty((1 << 20, 2), np.float16)
    assert allbits.audit(lambda a, b: np.add(a, b, out=buffer[: len(a), 0]), **FEW_SUMS).passed


@pytest.mark.filterwarnings("error")
def test_floating_point_warnings_are_off_only_in_the_audit():
    with np.errstate(all="raise"):
        assert allbits.audit(np.sqrt, **SQRT).passed
        assert np.geterr()["invalid"] == "raise"


def test_it_runs_on_the_callers_thread():
    threads = set()

    def add(a, b):
        threads.add(threading.get_ident())
        return a + b

    assert allbits.audit(add, threads=3, **FEW_SUMS).passed
    assert threads == {threading.get_ident()}


@pytest.mark.parametrize(
    "run",
    [
        lambda: allbits.audit(np.add, format="fp16", op="add"),
        lambda: allbits.audit(lambda x: time.sleep(600), **SQRT),
        lambda: all(allbits.answer_batches(format="fp16", op="pow")),
    ],
)
def test_ctrl_c_interrupts(run):
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            run()
    finally:
        timer.cancel()
    assert allbits.audit(np.sqrt, **SQRT).passed


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_works_after_a_fork():
    def audit():
        assert not allbits.audit(lambda a, b: a - b, **FEW_SUMS).passed

    audit()
    child = multiprocessing.get_context("fork").Process(target=audit, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def is_flushing():
    return bits(np.array([1], np.uint32).view(np.float32) * np.float32(2))[0] == 0


@flushes
def test_host_ftz_is_for_the_callable_alone():
    seen = []

    def fail(x):
        seen.append(is_flushing())
        raise RuntimeError

    for host_ftz in (True, False):
        with pytest.raises(allbits.AuditError):
            allbits.audit(fail, host_ftz=host_ftz, **SQRT)
        assert not is_flushing()
    assert seen == [True, False]


@flushes
def test_a_flushing_caller_gets_the_same_reports_and_answers():
    def look():
        wrong = allbits.audit(
            lambda x: x + 2, format="fp64", op="convert", to="fp64", a="1-FF", bits=True, max_ulp=1
        )
        right = allbits.answers(np.arange(256), format="bf16", op="sin", bits=True)
        return wrong.to_dict(), right.results.tolist(), right.flags.tolist()

    inside = []

    def sqrt(x):
        inside.append((look(), is_flushing()))
        return sqrt16(x)

    allbits.audit(sqrt, host_ftz=True, a=0, **SQRT)
    assert inside == [(look(), True)]
