"""Compares `allbits testfloat` with Berkeley TestFloat: first their answers, then their speed.

FOLDER holds testfloat_gen and testfloat_ver. The exit code is 1 if the two disagree.
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MODES = ["-rnear_even", "-rminMag", "-rmin", "-rmax", "-rnear_maxMag", "-rodd"]
TININESS = ["-tininessbefore", "-tininessafter"]
INTEGERS = ["i32", "ui32", "i64", "ui64"]
OPERATIONS = ["add", "sub", "mul", "mulAdd", "div", "rem", "sqrt", "roundToInt"]
COMPARISONS = ["eq", "le", "lt", "eq_signaling", "le_quiet", "lt_quiet"]
# testfloat_ver takes these names, reads nothing and exits with 0.
UNCHECKED = ["f32_to_bf16", "bf16_to_f32"]
# By profile, where the bits of NaNs differ for the reasons that docs/testfloat.md gives.
OTHER_NANS = {"softfloat": UNCHECKED, "arm": ["f16_mulAdd", "f32_mulAdd"]}
TIMED = [
    "f16_mulAdd -level 1",
    "f16_add -level 2",
    "f16_mul -level 2",
    "f16_div -level 2",
    "f16_lt_quiet -level 2",
    "f32_mul -level 2",
    "f32_to_f16 -n 2000000",
    "f16_to_i32 -n 2000000",
    "f16_add -level 1",
    "f16_sqrt -level 1",
]


@dataclass
class Programs:
    gen: list[str]
    ver: list[str]


def functions(name: str) -> list[str]:
    others = [other for other in ["f16", "f32", "f64", *INTEGERS] if other != name]
    return (
        [f"{name}_{op}" for op in OPERATIONS + COMPARISONS]
        + [f"{name}_to_{other}" for other in others]
        + [f"{other}_to_{name}" for other in others]
    )


def settings(function: str) -> Iterator[list[str]]:
    to_integer = function.endswith(("roundToInt", *INTEGERS))
    exactness = ["-exact", "-notexact"] if to_integer else ["-notexact"]
    for chosen in itertools.product(MODES, TININESS, exactness):
        yield [*chosen, function]


def output(command: list[str]) -> bytes:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def verdict(command: list[str], lines: bytes) -> tuple[int, str]:
    run = subprocess.run(command, input=lines, capture_output=True, check=False)
    return run.returncode, run.stdout.decode()


def corrupted(lines: bytes, draws: random.Random) -> bytes:
    """The first lines, with one bit of the result or the flags flipped in some."""
    rows = [line.split() for line in lines[:20_000].decode().splitlines()[:-1]]
    for row in draws.sample(rows, 40):
        at = draws.choice([-2, -2, -1])
        bits = 5 if at == -1 else 1 if len(row[at]) == 1 else 4 * len(row[at])
        row[at] = f"{int(row[at], 16) ^ 1 << draws.randrange(bits):0{len(row[at])}X}"
    return "".join(" ".join(row) + "\n" for row in rows).encode()


def compare(
    ours: Programs, theirs: Programs, arguments: list[str]
) -> Iterator[tuple[str, bool]]:
    """Each claim about one function under one setting, and whether it holds."""
    our_lines, their_lines = (
        output(ours.gen + arguments),
        output(theirs.gen + arguments),
    )
    count = their_lines.count(b"\n")
    yield "as many cases", our_lines.count(b"\n") == count
    is_checked = arguments[-1] not in UNCHECKED
    checks = [arguments]
    if arguments[-1] not in OTHER_NANS.get(ours.ver[-1], []):
        checks.append(["-checkAll", *arguments])
    passed = f"In {count} tests, no errors found"
    for check in checks:
        code, words = verdict(ours.ver + check, their_lines)
        yield "we accept its level 1", code == 0 and words.startswith(passed)
        if is_checked:
            yield (
                "it accepts ours, in our words",
                verdict(theirs.ver + check, our_lines) == (0, words),
            )
        damaged = corrupted(their_lines, random.Random(" ".join(check)))
        found = verdict(ours.ver + check, damaged)
        yield "we reject corrupted lines", found[0] == 1
        if is_checked:
            yield (
                "it does so in the same words",
                verdict(theirs.ver + check, damaged) == found,
            )


def agreement(ours: Programs, theirs: Programs, names: list[str]) -> bool:
    held: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    for function in names:
        for arguments in settings(function):
            for claim, holds in compare(ours, theirs, arguments):
                tried[claim] += 1
                held[claim] += holds
                if not holds:
                    print(f"NOT SO: {claim}: {' '.join(arguments)}", flush=True)
    print(f"\n| Of {len(names)} functions | Runs | Held |\n|---|---|---|")
    for claim, runs in tried.items():
        print(f"| {claim} | {runs} | {held[claim]} |")
    return held == tried


def seconds(command: list[str], source: Path, sink: Path, piped: bool) -> float:
    """The least user and system time of some runs. A pipe has `cat`, not timed, at its far end."""
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.3 and len(times) < 50):
        with source.open("rb") as stdin, sink.open("wb") as stdout:
            ends, cat = [stdin.fileno(), stdout.fileno()], None
            if piped:
                side, pipe = int(source == Path(os.devnull)), os.pipe()
                far = [pipe[0], ends[1]] if side else [ends[0], pipe[1]]
                cat = subprocess.Popen("cat", stdin=far[0], stdout=far[1])
                os.close(pipe[1 - side])
                ends[side] = pipe[side]
            child = subprocess.Popen(
                command, stdin=ends[0], stdout=ends[1], stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = status
            if cat:
                os.close(ends[side])
                cat.wait()
        if status:
            sys.exit(f"{' '.join(command)} failed")
        times.append(usage.ru_utime + usage.ru_stime)
    return min(times)


def speed(ours: Programs, theirs: Programs) -> None:
    print(
        "\nProcessor time in ns a case, start-up included: TestFloat / allbits = ratio\n"
    )
    print(
        "| Arguments | Cases | gen, file | gen, pipe | ver, file | ver, pipe |\n"
        + "|---" * 6
        + "|"
    )
    null = Path(os.devnull)
    with tempfile.TemporaryDirectory() as folder:
        lines, scratch = Path(folder, "lines"), Path(folder, "scratch")
        for timed in TIMED:
            arguments = timed.split()
            # Both check TestFloat's cases.
            lines.write_bytes(output(theirs.gen + arguments))
            count, cells = lines.read_bytes().count(b"\n"), []
            for generates, piped in itertools.product([True, False], [False, True]):
                files = (
                    (null, null if piped else scratch) if generates else (lines, null)
                )
                slow, quick = (
                    seconds(
                        it.gen + arguments
                        if generates
                        else it.ver + (arguments if it is ours else arguments[:1]),
                        *files,
                        piped,
                    )
                    * (1e9 / count)
                    for it in (theirs, ours)
                )
                cells.append(f"{slow:.0f} / {quick:.1f} = {slow / quick:.1f}")
            print(f"| `{timed}` | {count:,} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--allbits", default="target/release/allbits", help="the program to try"
    )
    parser.add_argument(
        "--profile", default="softfloat", help="the one SoftFloat was built for"
    )
    parser.add_argument("--only", choices=["agreement", "speed"])
    parser.add_argument("--format", choices=["f16", "f32"], default="f16")
    parser.add_argument("--skip", nargs="+", default=[], metavar="FUNCTION")
    options = parser.parse_args()
    profile = ["-profile", options.profile]
    ours = Programs(
        *([options.allbits, "testfloat", it, *profile] for it in ("gen", "ver"))
    )
    theirs = Programs(
        *([str(options.folder / f"testfloat_{it}")] for it in ("gen", "ver"))
    )
    names = [
        it for it in functions(options.format) + UNCHECKED if it not in options.skip
    ]
    agrees = options.only == "speed" or agreement(ours, theirs, names)
    if options.only != "agreement":
        speed(ours, theirs)
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    main()
