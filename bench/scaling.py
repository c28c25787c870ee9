"""Times each command and target on a small input, a large one, and one ten times as large.

It needs the Python package, a C compiler, GNU time and both programs. Times are the processor's, children included.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
ROW = 1 << 16
FIRST_ROW = 0x3000
SUMS = "--format bf16 --op add --a {span}"
CASTS = "--format fp32 --op convert --to bf16 --a {wide_span}"
ONE = "--threads 1"
NUMPY = (
    "import allbits, numpy; sums = dict(format='bf16', op='add', a='{span}', threads=1)"
)


@dataclass(frozen=True)
class Run:
    """A shell command, whose large input has `rows` times 65,536 cases."""

    name: str
    rows: int
    command: str
    prepare: str = ":"
    exit_code: int = 0


def _python(statement: str) -> str:
    return f'"{sys.executable}" -c "{NUMPY}; {statement}"'


LINES = f"allbits export {SUMS} --out lines"
SETS = f"allbits gen {SUMS} --out sets"
TABLE = f"allbits export {SUMS} --as raw --out table.bin"
RUNNER = f"runner {ONE} --target"
RUNS = [
    Run(
        "`eval`",
        30,
        "allbits eval --format bf16 --op add <operands",
        f"allbits export {SUMS} | cut -c 1-9 >operands",
    ),
    Run("`export`, text", 300, f"allbits export {SUMS} {ONE}"),
    Run("`export`, raw", 3000, f"allbits export {SUMS} --as raw {ONE}"),
    Run("`gen`", 3000, f"{SETS} {ONE}"),
    Run("`gen --digests`", 300, f"{SETS} --digests {ONE}"),
    Run("`verify`", 3000, f"allbits verify sets {ONE}", SETS),
    Run("`verify --mpfr`", 10, f"allbits verify sets --mpfr {ONE}", SETS),
    Run(
        "`merge`, two shards",
        3000,
        "allbits merge parts --out sets",
        f"for k in 0 1; do allbits gen {SUMS} --shard $k/2 --out parts; done",
    ),
    Run("`coverage`", 100, f"allbits coverage {SUMS} {ONE}"),
    Run("`testfloat gen`", 100, "allbits testfloat gen -n {cases} bf16_add"),
    Run(
        "`testfloat ver`",
        100,
        "allbits testfloat ver -n {cases} bf16_add <lines",
        "allbits testfloat gen -n {cases} bf16_add >lines",
    ),
    Run(
        "`diverge`",
        100,
        f"allbits diverge 'a*b+c' --format fp16 --right fused --cases {{cases}} {ONE}",
        exit_code=1,
    ),
    Run("`cpu`, 32 checks", 100, f"{RUNNER} cpu {SUMS} --inputs all"),
    Run("`cpu --vectors`", 100, f"{RUNNER} cpu --vectors sets", SETS),
    Run(
        "`cpu`, 16 checks, failing",
        100,
        f"{RUNNER} cpu --format bf16 --op mul --to bf16 --a {{span}} --inputs all --expect ieee",
        exit_code=1,
    ),
    Run("`lib:`", 1000, f"{RUNNER} lib:../t.so:add {SUMS}"),
    Run("`lib: --batch`", 1000, f"{RUNNER} lib:../t.so:add_batch --batch {SUMS}"),
    Run("`lib:`, always wrong", 1000, f"{RUNNER} lib:../t.so:add_wrong {SUMS}", ":", 1),
    Run(
        "`lib:`, another mode",
        1000,
        f"{RUNNER} lib:../t.so:add {SUMS} --round rtz",
        exit_code=1,
    ),
    Run("`exec:`, lines", 30, f"{RUNNER} exec:../agent {CASTS}"),
    Run("`exec: --binary`", 1000, f"{RUNNER} exec:../agent --binary {CASTS}"),
    Run("`file:`, text", 100, f"{RUNNER} file:lines --format bf16 --op add", LINES),
    Run("`file:`, raw", 1000, f"{RUNNER} file:table.bin {SUMS}", TABLE),
    Run("Python `audit`", 1000, _python("assert allbits.audit(numpy.add, **sums)")),
    Run(
        "Python `audit`, failing",
        1000,
        _python("assert not allbits.audit(numpy.add, round='rup', **sums)"),
    ),
    Run(
        "Python `answer_batches`",
        1000,
        _python("assert sum(1 for _ in allbits.answer_batches(**sums))"),
    ),
]


def measure(run: Run, rows: int, scratch: Path) -> tuple[float, float]:
    """Processor seconds, and the peak megabytes of the largest process."""
    sizes = {
        "cases": rows * ROW,
        "span": f"{FIRST_ROW:X}-{FIRST_ROW + rows - 1:X}",
        "wide_span": f"0x0-{rows * ROW - 1:X}",
    }
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        prepare = run.prepare.format(**sizes)
        subprocess.run(prepare, shell=True, cwd=folder, check=True, capture_output=True)
        # A child of this process would start with this process's peak.
        timed = ["time", "--quiet", "--output=peak", "--format=%M", "sh", "-c"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            [*timed, run.command.format(**sizes)],
            cwd=folder,
            check=False,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode != run.exit_code:
            sys.exit(f"{run.name} exited with {done.returncode}: {done.stderr}")
        peak = int(Path(folder, "peak").read_text())
    return (
        after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
        peak / 1024,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="text in the runs' names")
    parser.add_argument("--programs", type=Path, default=CHECKOUT / "target/release")
    chosen = parser.parse_args()
    os.environ["PATH"] = f"{chosen.programs.resolve()}{os.pathsep}{os.environ['PATH']}"
    print(
        "| Run | 65,536 cases | Millions | ns a case | Ten times as many | Peak MB |"
        "\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for build in (
            ["-shared", "-fPIC", "-o", "t.so", f"{CHECKOUT}/bench/src/targets.c"],
            ["-o", "agent", f"{CHECKOUT}/examples/targets/agent.c"],
        ):
            subprocess.run(
                ["cc", "-O3", "-march=native", *build], cwd=scratch, check=True
            )
        for run in (run for run in RUNS if chosen.only in run.name):
            (small, _), (large, peak), (largest, top_peak) = (
                measure(run, rows, Path(scratch))
                for rows in (1, run.rows, 10 * run.rows)
            )
            cases = run.rows * ROW
            print(
                f"| {run.name} | {small * 1e3:.0f} ms | {cases / 1e6:.0f} "
                f"| {large * 1e9 / cases:.2f} | {largest / large:.1f} "
                f"| {peak:.0f}, {top_peak:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
