"""`python -m allbits LIBRARY`."""

import argparse
import signal
import sys

from ._libraries import LIBRARIES
from ._library_audit import audit_routines, reproducing_command
from ._native import Audit


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m allbits",
        usage="%(prog)s LIBRARY [--device D] [OPTIONS]",
        description="Audits a library's functions and casts against correctly rounded answers. "
        "Exit status: 0 for a pass, 1 for a conformance failure, 2 for any other error.",
        epilog=Audit.help(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("library", choices=LIBRARIES, metavar="LIBRARY", help=", ".join(LIBRARIES))
    parser.add_argument(
        "--device",
        default="cpu",
        metavar="D",
        help="the library's name for a device, such as cuda:1",
    )
    chosen, words = parser.parse_known_args()
    # Ctrl-C ends the process without a traceback, as it ends the runner.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        audit = Audit.from_command_line(words, reproducing_command(chosen.library, chosen.device))
        report = audit_routines(chosen.library, chosen.device, audit)
    except Exception as error:  # noqa: BLE001 (Python's own status for it is 1, which means a failure)
        print(f"allbits: {error or type(error).__name__}", file=sys.stderr)
        return 2
    return 1 if report.has_failure else 0


if __name__ == "__main__":
    sys.exit(main())
