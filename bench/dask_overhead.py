"""Times `allbits-dask` on a local cluster against the plain command on as many threads."""

import argparse
import json
import os
import resource
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

# Each job takes the rows of all tf32 products from the first one on.
JOBS = {
    "gen": ("allbits gen", "--format tf32 --op mul --inputs all --digests --out ."),
    "runner": ("runner", "--target cpu --format tf32 --op mul --inputs all --json"),
}
FIRST_ROW, MOST_ROWS, TRIAL_ROWS = 0x10000, 0x70000, 0x400


def measure(line: str) -> tuple[float, float, list[bytes]]:
    """Elapsed seconds, CPU seconds, and what the command wrote."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    script, *words = line.split()
    with tempfile.TemporaryDirectory() as folder:
        wall_before, cpu_before = time.perf_counter(), cpu()
        program = Path(sysconfig.get_path("scripts")) / script
        done = subprocess.run(
            [program, *words], cwd=folder, stdout=subprocess.PIPE, check=True
        )
        wall, used = time.perf_counter() - wall_before, cpu() - cpu_before
        return (
            wall,
            used,
            [path.read_bytes() for path in Path(folder).iterdir()] or [done.stdout],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", action="append", choices=JOBS, help="default: both")
    parser.add_argument("--seconds", type=float, default=60, help="of the plain run")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    chosen = parser.parse_args()
    print(
        "| Job | Plain | Dask | Overhead | Plain, CPU | Dask, CPU |\n"
        + "|---" * 6
        + "|"
    )
    for name in chosen.job or JOBS:
        plain, options = JOBS[name]
        options += f" --threads {chosen.threads} --a 0x{FIRST_ROW:X}-"
        rows = min(MOST_ROWS, TRIAL_ROWS * chosen.threads)
        # Trials of growing length find the size that takes the time asked for.
        while True:
            sized = f"{options}{FIRST_ROW + rows - 1:X}"
            wall, cpu, written = measure(f"{plain} {sized}")
            if wall > 0.8 * chosen.seconds or rows == MOST_ROWS:
                break
            aim = chosen.seconds if wall > chosen.seconds / 20 else chosen.seconds / 10
            rows = min(MOST_ROWS, int(rows * aim / wall))
        dask_wall, dask_cpu, dask_written = measure(f"allbits-dask {name} {sized}")
        if name == "runner":
            # Its last note says that it was merged.
            merged = json.loads(dask_written[0])
            merged["notes"].pop()
            same = merged == json.loads(written[0])
        else:
            same = dask_written == written
        if not same:
            raise SystemExit(f"{name}: the results differ")
        times = f"{wall:.1f} s | {dask_wall:.1f} s | {dask_wall / wall - 1:.1%}"
        print(f"| {name} | {times} | {cpu:.1f} s | {dask_cpu:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
