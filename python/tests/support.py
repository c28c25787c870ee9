"""What the tests share."""

import os
import re
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]


def only_check(report):
    (check,) = report.to_dict()["checks"]
    return check


def causes(check):
    return {cause["kind"]: cause["explains"] for cause in check["causes"]}


def bits(array):
    return array.view(f"u{array.itemsize}")


def sqrt16(x):
    """Correctly rounded: float64 has more than twice the bits."""
    return np.sqrt(x.astype(np.float64)).astype(x.dtype)


def script(name):
    """One of the package's scripts, which the tests do not expect on the path."""
    return Path(sysconfig.get_path("scripts")) / name


def run(name, line, folder=None):
    words = [script(name), *line.split()]
    return subprocess.run(words, cwd=folder, capture_output=True, timeout=300, check=False)


def build_library(folder):
    """Functions that are mostly fp16 negation with something wrong, as `faulty.so`."""
    source = ROOT / "tests/runner/faulty.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", folder / "faulty.so"], check=True)


def unmerged(report):
    """A report in any form, without the note that it was merged. It has to have that note."""
    note = rb"This report was merged from \d+ shard\(s\)\."
    forms = [
        rb'(?<=\[)\s*"%s"\s*',
        rb'<p class="note">%s</p>',
        rb'\n<testsuite name="audit"[^>]*><system-out>%s\n</system-out></testsuite>',
        rb"\n%s\n",
    ]
    rest, count = re.subn(b"|".join(form % note for form in forms), b"", report)
    assert count == 1
    return rest


def wait_for(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        timeout=120,
        check=False,
    )
