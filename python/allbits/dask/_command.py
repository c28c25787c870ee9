"""Divides a command's options between its shards and their merging."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn


class SpreadError(Exception):
    """An error that would end the plain command with status 2, or a failure of the cluster."""


class Parser(argparse.ArgumentParser):
    """Takes some options, and leaves the others to the programs."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise SpreadError(message)


def count(text: str) -> int:
    number = int(text)
    if number < 1:
        raise argparse.ArgumentTypeError("the count has to be 1 or more")
    return number


@dataclass(frozen=True)
class Command:
    is_audit: bool
    #: The options that every shard gets.
    for_shards: tuple[str, ...]
    #: The options for `allbits merge`.
    for_merge: tuple[str, ...]
    threads: int | None


def divide(words: Sequence[str]) -> Command:
    if not words or words[0] not in ("gen", "runner"):
        raise SpreadError("the command is `gen` or `runner`, and then its options")
    is_audit = words[0] == "runner"
    files = ["html", "junit", "csv"] if is_audit else ["out"]
    switches = ["json", "verbose"] if is_audit else ["force"]
    parser = Parser(add_help=False)
    parser.add_argument("--threads", type=count)
    for name in ["shard", "checkpoint", *files]:
        parser.add_argument(f"--{name}", required=name == "out")
    for name in switches:
        parser.add_argument(f"--{name}", *["-v"] * (name == "verbose"), action="store_true")
    known, for_shards = parser.parse_known_args(words[1:])
    if known.shard or known.checkpoint:
        raise SpreadError("the shards take no --shard or --checkpoint of their own")

    given = vars(known)
    for_merge = [f"--{name}={given[name]}" for name in files if given[name] is not None]
    for_merge += [f"--{name}" for name in switches if given[name]]
    if is_audit:
        for_merge.append(f"--out={os.devnull}")
    return Command(is_audit, tuple(for_shards), tuple(for_merge), known.threads)
