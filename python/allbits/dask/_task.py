"""What a worker does for one shard."""

import hashlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .._programs import command

# A batch system or a lack of memory sends these signals. Any other comes from the program itself.
_FROM_OUTSIDE = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGKILL)


@dataclass(frozen=True)
class SentFile:
    path: str
    mode: int
    data: bytes


@dataclass(frozen=True)
class Job:
    """What all the shards of a run share."""

    is_audit: bool
    options: tuple[str, ...]
    threads: int
    folder: str
    files: tuple[SentFile, ...]
    #: The target's files in the client's working directory, and the hash of each.
    hashes: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Refusal:
    """An error that is not tried again, since a target that crashes now and then must not pass."""

    message: str


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def run_shard(index: int, count: int, job: Job) -> bytes | Refusal:
    """Returns the shard's file. Raises if the shard was killed from outside, so Dask retries it."""
    from distributed import get_worker

    worker = get_worker()
    key = worker.get_current_task()

    def is_wanted() -> bool:
        task = worker.state.tasks.get(key)
        has_ended = worker.status.name in ("closing", "closed")
        return task is not None and task.state != "cancelled" and not has_ended

    # Dask clears a worker's folder after it, even if it is killed.
    with tempfile.TemporaryDirectory(dir=worker.local_directory) as name:
        scratch = Path(name)
        program, output = ("runner", ["--json"]) if job.is_audit else ("allbits", [f"--out={name}"])
        words = command(program, "allbits._tethered") + ["gen"] * (not job.is_audit)
        words += [*job.options, *output, f"--shard={index}/{count}", f"--threads={job.threads}"]
        folder = _working_folder(job, scratch)
        # The workers may agree among themselves on a copy that the client has since rebuilt.
        for path, wanted in job.hashes:
            if (folder / path).is_file() and hash_of(folder / path) != wanted:
                return Refusal(
                    f"{path} on {worker.address} is not the file that this run began with: "
                    "give the workers the same one, as --send does"
                )
        status = _run(words, folder, scratch, is_wanted)
        if status in (0, 1) and job.is_audit and (report := (scratch / "stdout").read_bytes()):
            return report
        if status == 0 and (shards := list(scratch.glob("*.shard"))):
            return shards[0].read_bytes()
        message = (scratch / "stderr").read_text(errors="replace").strip()
    message = f"shard {index}/{count} on {worker.address}: {message or f'status {status}'}"
    # gen checks all that it makes, so it can be tried again after anything.
    if -status in _FROM_OUTSIDE or not job.is_audit:
        raise RuntimeError(message)
    return Refusal(message)


def _working_folder(job: Job, scratch: Path) -> Path:
    if not job.files and os.path.isdir(job.folder):
        return Path(job.folder)
    # In the worker's own folder, a relative path could name some other target.
    (scratch / "sent").mkdir()
    for file in job.files:
        copy = scratch / "sent" / file.path
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.data)
        copy.chmod(file.mode)
    return scratch / "sent"


def _run(words: list[str], folder: Path, scratch: Path, is_wanted: Callable[[], bool]) -> int:
    # Leaving the block closes the program's stdin, which ends it.
    with (
        (scratch / "stdout").open("wb") as stdout,
        (scratch / "stderr").open("wb") as stderr,
        subprocess.Popen(
            words,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        ) as process,
    ):
        while is_wanted():
            try:
                # A wait is a poll whose sleeps grow, so a short one notices the end sooner.
                return process.wait(0.02)
            except subprocess.TimeoutExpired:
                pass
    return -signal.SIGKILL
