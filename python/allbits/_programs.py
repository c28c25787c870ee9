"""The scripts `allbits` and `runner`, which are the Rust programs of those names."""

import signal
import sys

from ._native import allbits_main, runner_main


def command(program: str, module: str = "allbits._programs") -> list[str]:
    """The command that starts a program, wherever the scripts are installed."""
    # -P keeps a folder named allbits in the working directory from being taken for the package.
    return [sys.executable, "-P", "-m", module, program]


def run(program: str, words: list[str]) -> int:
    """Runs a program in this process, and returns its exit status."""
    # Python's own handler would wait for the program to return.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    if program == "allbits":
        return allbits_main([program, *words])
    return runner_main([program, *words], command(program))


def allbits() -> int:
    return run("allbits", sys.argv[1:])


def runner() -> int:
    return run("runner", sys.argv[1:])


if __name__ == "__main__":
    sys.exit(run(sys.argv[1], sys.argv[2:]))
