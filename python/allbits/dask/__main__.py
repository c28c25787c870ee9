"""`allbits-dask`."""

import contextlib
import logging
import os
import signal
import sys

from ._command import Parser, count
from ._spread import spread


def _parser() -> Parser:
    parser = Parser(
        prog="allbits-dask",
        usage="%(prog)s gen|runner [OPTIONS]",
        description="Runs `allbits gen` or `runner` in shards on Dask workers, and merges them. "
        "Other options are passed to that command, whose exit status is returned.",
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="an address such as tcp://HOST:8786, or a scheduler file (default: a cluster on this machine)",
    )
    parser.add_argument(
        "--shards", type=count, metavar="N", help="how many shards (default: 16 per worker thread)"
    )
    parser.add_argument(
        "--send",
        action="append",
        default=[],
        metavar="FILE",
        help="give each shard a copy of this file, at the same relative path",
    )
    parser.add_argument(
        "--checkpoint",
        metavar="DIR",
        help="collect finished shards in DIR, so that the same command resumes from them",
    )
    return parser


def main() -> int:
    # As after Ctrl-C, the shards are cancelled and the scratch folder is removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    # Dask's logs are silenced, since any error that ends the run is also raised as an exception.
    logging.disable()
    try:
        own, command = _parser().parse_known_args()
        result = spread(
            command,
            client=own.scheduler,
            shards=own.shards,
            send=own.send,
            checkpoint=own.checkpoint,
        )
        # The verdict stands whether or not anyone reads the report.
        with contextlib.suppress(BrokenPipeError), open(os.dup(1), "wb") as stdout:
            stdout.write(os.fsencode(result.output))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:  # noqa: BLE001 (Python's own status for it is 1, which means a failure)
        print(f"allbits-dask: {error or type(error).__name__}", file=sys.stderr)
        return 2
    return 0 if result.passed else 1


if __name__ == "__main__":
    sys.exit(main())
