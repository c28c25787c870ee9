"""`python -m allbits LIBRARY`."""

import argparse
import signal
import sys

from ._libraries import LIBRARIES
from ._native import Audit
from ._survey import start, survey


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
        "--device", default="cpu", metavar="D", help="as the library names it: cuda:1, mps, tpu"
    )
    chosen, words = parser.parse_known_args()
    # As the runner does, and without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        run = start(chosen.library, chosen.device, words, in_shell=True)
        report = survey(chosen.library, chosen.device, run)
        run.deliver(report)
    except Exception as error:  # noqa: BLE001 (Python's own status for it is 1, which means a failure)
        print(f"allbits: {error or type(error).__name__}", file=sys.stderr)
        return 2
    return 1 if report.has_failure else 0


if __name__ == "__main__":
    sys.exit(main())
