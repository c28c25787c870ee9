"""A pass says that all that was asked for ran, and that no wrong result was seen."""

import subprocess
import sys

import numpy as np
import pytest

import allbits

NEG = {"format": "fp16", "op": "neg", "bits": True}


def neg(x):
    return x ^ np.uint16(0x8000)


def test_an_operation_that_the_library_lacks_is_refused():
    command = [sys.executable, "-m", "allbits", "numpy", "--op", "sqrt,gelu,fma"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--op gelu, --op fma" in done.stderr


def test_a_missing_combination_is_listed_as_skipped():
    report = allbits.audit_library("numpy", format=["fp16", "fp32"], op=["neg", "convert"], cases=99)
    reasons = [check.get("reason") for check in report.to_dict()["checks"]]
    assert "no probe has --format fp32 --op neg" in reasons


def test_a_named_job_of_a_library_runs_all_its_cases():
    report = allbits.audit_library("numpy", format="fp16", op="copysign", a=(0, 0x100))
    assert {check["inputs"] for check in report.to_dict()["checks"]} == {"all"}


def test_a_shard_never_passes():
    for shard in ["0/2", "999/1000"]:
        report = allbits.audit(neg, shard=shard, **NEG)
        assert not report.passed and not report
        with pytest.raises(AssertionError, match="only a shard"):
            report.assert_passed()


def test_flags_with_other_bits_are_an_error():
    with pytest.raises(allbits.AuditError, match="flags E0"):
        allbits.audit(lambda x: (neg(x), np.full(len(x), 0xE0, np.uint8)), **NEG)


def test_a_fault_that_only_a_lone_case_meets_is_found():
    report = allbits.audit(lambda x: neg(x) if len(x) > 1 else x, **NEG)
    (check,) = report.to_dict()["checks"]
    assert not report.passed and check["mismatches"] == 0
    assert check["one_at_a_time"]["failures"] > 200
    assert "one at a time" in str(report) and "one at a time" in repr(report)
