"""Runs a program only as long as its stdin is open, so that it dies with whoever started it."""

import os
import signal
import sys
import threading

from ._programs import run


def _die_with(tether: int) -> None:
    os.read(tether, 1)
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_die_with, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.exit(run(sys.argv[1], sys.argv[2:]))
