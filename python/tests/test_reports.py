"""Options, and the report in each of its forms."""

import csv
import json
import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from support import ROOT, bits, causes, only_check, python, run, sqrt16, unmerged

import allbits

SQRT = {"format": "fp16", "op": "sqrt"}
TO_BF16 = {"format": "fp32", "op": "convert", "to": "bf16", "bits": True, "a": "3F800000-3F81FFFF"}


def truncate(x):
    return (x >> 16).astype(np.uint16)


def wrong_at_four(x):
    return (bits(sqrt16(x)) + (bits(x) == 0x4400)).view(np.float16)


def test_the_dict_is_the_runners_json():
    report = allbits.audit(wrong_at_four, **SQRT)
    whole, check = report.to_dict(), only_check(report)
    assert (whole["schema"], whole["verdict"], report.passed, bool(report)) == (
        1,
        "fail",
        False,
        False,
    )
    assert whole["target"]["name"] == "python:wrong_at_four"
    assert (check["cases"], check["mismatches"], check["max_ulp"]) == (65536, 1, 1.0)
    assert check["examples"] == [{"operands": ["4400"], "got": "4001", "want": "4000"}]


@pytest.mark.parametrize(
    ("options", "passed"),
    [
        ({}, False),
        ({"round": "rtz"}, True),
        ({"round": "rup"}, False),
        ({"max_ulp": 1}, True),
        ({"max_ulp": 0.9}, False),
        ({"max_ulp": 0}, False),
        ({"max_abs": 2**-7}, True),
        ({"max_abs": 2**-8}, False),
        ({"max_rel": 2**-7}, True),
        ({"max_rel": 2**-8}, False),
        ({"a": 0x3F800001}, True),
        ({"a": (0x3F800000, 0x3F808001)}, False),
    ],
)
def test_options_say_what_is_expected(options, passed):
    assert allbits.audit(truncate, **TO_BF16 | options).passed == passed


def test_strict_nan_compares_bits():
    def negative_nan(x):
        return np.where(np.isnan(sqrt16(x)), np.uint16(0xFE01), bits(sqrt16(x))).view(np.float16)

    assert allbits.audit(negative_nan, **SQRT).passed
    assert not allbits.audit(negative_nan, strict_nan=True, **SQRT).passed


def test_shards_merge_into_the_report_of_a_single_run(tmp_path):
    for index in range(3):
        allbits.audit(wrong_at_four, shard=f"{index}/3", **SQRT).save(tmp_path / f"{index}.json")
    assert repr(allbits.audit(sqrt16, shard="0/3", **SQRT)).startswith("<Report part,")
    allbits.audit(wrong_at_four, **SQRT).save(tmp_path / "single", "json")
    assert run("allbits", "merge . --out merged", tmp_path).returncode == 1
    assert unmerged((tmp_path / "merged").read_bytes()) == (tmp_path / "single").read_bytes()
    assert "a='4400'" in (tmp_path / "merged").read_text()


def test_every_option_of_the_runner_is_a_keyword():
    listed = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", allbits._native.Audit.help(), re.MULTILINE))
    keywords = {key.replace("_", "-") for key in allbits.AuditOptions.__optional_keys__}
    selecting = {"format", "op", "to", "probe", "no-daz", "no-ftz"}
    printing = {"json", "verbose", "html", "junit", "csv", "csv-rows"}
    assert listed == keywords | selecting | printing


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"format": "e4m3"}, ValueError, "e4m3fn"),
        ({"op": "sqr"}, ValueError, "sqrt"),
        ({"op": "convert"}, ValueError, "to"),
        ({"format": "fp24"}, ValueError, "bits=True"),
        ({"max_ulps": 1}, TypeError, "max_ulps"),
        ({"max_ulp": -1}, ValueError, "max-ulp"),
        ({"max_ulp": float("nan")}, ValueError, "max-ulp"),
        ({"daz": "no"}, ValueError, "daz"),
        ({"threads": 0}, ValueError, "threads"),
        ({"a": 0x10000}, ValueError, "10000"),
        ({"a": (1, 1.5)}, TypeError, "bit pattern"),
        ({"b": 1}, ValueError, "operand"),
        ({"baseline": "absent.json"}, ValueError, "absent.json"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        allbits.audit(np.sqrt, **SQRT | options)


def test_a_failure_comes_with_a_call_that_repeats_it():
    call = only_check(allbits.audit(truncate, max_ulp=0.75, **TO_BF16))["reproduce"]
    again = only_check(eval(call, {"allbits": allbits, "fn": truncate}))
    assert (again["verdict"], again["cases"]) == ("fail", 1)
    assert "0.75" in again["bound"]


def test_a_failure_is_explained():
    check = only_check(allbits.audit(truncate, **TO_BF16))
    assert causes(check) == {"rounding-mode": 65535}
    assert "--round rtz" in check["passes_with"]


def test_a_saved_report_is_a_baseline(tmp_path):
    allbits.audit(wrong_at_four, name="sqrt", **SQRT).save(path := tmp_path / "known.json")
    assert allbits.audit(wrong_at_four, name="sqrt", baseline=path, **SQRT).passed
    assert not allbits.audit(lambda x: x, name="sqrt", baseline=path, **SQRT).passed


def test_every_form_is_saved_and_a_name_stays_text(tmp_path):
    report = allbits.audit(wrong_at_four, name="<script>&", **SQRT)
    for suffix in ("json", "html", "xml", "csv", "txt"):
        report.save(tmp_path / f"report.{suffix}")
    assert json.loads((tmp_path / "report.json").read_text()) == report.to_dict()
    assert (tmp_path / "report.txt").read_text().rstrip() == str(report)
    assert len(ET.parse(tmp_path / "report.xml").findall(".//failure")) == 1
    (row,) = csv.DictReader((tmp_path / "report.csv").read_text().splitlines())
    assert {"4400", "4001", "4000"} <= {cell.removeprefix("0x") for cell in row.values()}
    for page in ((tmp_path / "report.html").read_text(), report._repr_html_()):
        assert "&lt;script&gt;&amp;" in page
        assert "<script>&" not in page
        assert "<svg" in page
    with pytest.raises(ValueError, match=r"\.html"):
        report.save(tmp_path / "report.pdf")


def test_pytest_shows_what_failed(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import allbits\n"
        "report = allbits.audit(abs, format='fp16', op='neg', a='3C00')\n"
        "def test_short(): assert report.passed\n"
        "def test_long(): report.assert_passed()\n"
    )
    shown = python("-m", "pytest", "-p", "no:cacheprovider", tmp_path).stdout
    assert re.search(r"where False = <Report FAIL, fp16 neg.*3C00 gave 3C00, not BC00>", shown)
    assert "allbits.audit(fn, format='fp16', op='neg'" in shown


def test_the_example_runs():
    run = python(ROOT / "examples/audit_cast.py")
    assert (run.returncode, run.stderr) == (0, "")
    assert "rounds toward zero" in run.stdout
    assert "a number where NaN is right" in run.stdout
    assert run.stdout.endswith("17.0 exact\ninf INEXACT|OVERFLOW\n")
