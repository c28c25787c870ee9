"""The narrow formats against ml_dtypes, which rounds to nearest only."""

import ml_dtypes
import numpy as np
import pytest

from exported import Bits, Numbers, assert_same, export, view

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NARROW = {
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e4m3b11fnuz": ml_dtypes.float8_e4m3b11fnuz,
    "ieee-4-3": ml_dtypes.float8_e4m3,
    "ieee-3-4": ml_dtypes.float8_e3m4,
    "e2m3fn": ml_dtypes.float6_e2m3fn,
    "e3m2fn": ml_dtypes.float6_e3m2fn,
    "e2m1fn": ml_dtypes.float4_e2m1fn,
}
TYPES = NARROW | {
    "e8m0": ml_dtypes.float8_e8m0fnu,
    "bf16": ml_dtypes.bfloat16,
    "fp16": np.float16,
    "fp32": np.float32,
    "fp64": np.float64,
}
WITHOUT_NAN = {"e2m3fn", "e3m2fn", "e2m1fn"}
OPERATIONS = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}


def numbers(bits: Bits, name: str) -> Numbers:
    return view(bits, TYPES[name]).astype(np.float64)


@pytest.mark.parametrize("name", [*NARROW, "e8m0", "bf16"])
def test_every_pattern_has_the_same_value(name: str) -> None:
    patterns, ours = export(f"--format {name} --op convert --to fp64")
    assert_same(patterns.astype(np.float64), numbers(ours, "fp64"), numbers(patterns, name))


@pytest.mark.parametrize("source", ["fp16", "bf16", "fp32", "fp64"])
@pytest.mark.parametrize("name", [*NARROW, "e8m0", "bf16"])
def test_conversions(source: str, name: str) -> None:
    patterns, results = export(f"--format {source} --op convert --to {name} --inputs edges")
    operands, ours = numbers(patterns, source), numbers(results, name)
    theirs = view(patterns, TYPES[source]).astype(TYPES[name]).astype(np.float64)
    fixed = ~(np.isnan(operands) & (name in WITHOUT_NAN))
    assert_same(operands[fixed], ours[fixed], theirs[fixed])


@pytest.mark.parametrize("name", ["e4m3fn", "e4m3fnuz", "e5m2fnuz", "e8m0"])
def test_the_nan_in_place_of_infinity_has_the_same_bits(name: str) -> None:
    patterns, ours = export(f"--format bf16 --op convert --to {name}")
    operands = numbers(patterns, "bf16")
    theirs = operands.astype(TYPES[name]).view(np.uint8)
    np.testing.assert_array_equal(ours[~np.isnan(operands)], theirs[~np.isnan(operands)])


@pytest.mark.parametrize("op", OPERATIONS)
@pytest.mark.parametrize("name", NARROW)
def test_every_pair(op: str, name: str) -> None:
    a, b, results = export(f"--format {name} --op {op}")
    operands, ours = np.column_stack([numbers(a, name), numbers(b, name)]), numbers(results, name)
    theirs = OPERATIONS[op](view(a, TYPES[name]), view(b, TYPES[name]))
    assert theirs.dtype == TYPES[name]
    fixed = ~(np.isnan(OPERATIONS[op](*operands.T)) & (name in WITHOUT_NAN))
    assert_same(operands[fixed], ours[fixed], theirs.astype(np.float64)[fixed])
