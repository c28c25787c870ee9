"""A pass says that all that was asked for ran, and that no wrong result was seen."""

import runpy
import subprocess
import sys
from pathlib import Path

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
    report = allbits.audit_library(
        "numpy", format=["fp16", "fp32"], op=["neg", "convert"], cases=99
    )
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
    assert check["short_batches"]["failures"] > 200
    assert "one at a time" in str(report) and "one at a time" in repr(report)


def test_shards_of_a_function_that_was_edited_do_not_merge(tmp_path):
    for index, wrong in enumerate([0x3C02, 0x3C00]):
        (tmp_path / "mine.py").write_text(f"neg = lambda x: x ^ 0x8000 ^ (x == {wrong})")
        edited = runpy.run_path(tmp_path / "mine.py")["neg"]
        allbits.audit(edited, shard=f"{index}/2", **NEG).save(tmp_path / f"{index}.json")
    merge = [Path(sys.executable).with_name("allbits"), "merge", ".", "--out", "all.out"]
    done = subprocess.run(merge, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert done.returncode == 2 and "the hash of mine.py" in done.stderr
