from collections.abc import Callable
from typing import Self, TypeAlias, final

from ._dtypes import Array, Column

__all__ = [
    "OPEN",
    "VERSION",
    "Audit",
    "AuditError",
    "Job",
    "Report",
    "Solver",
    "allbits_main",
    "runner_main",
    "word",
]

_Marked: TypeAlias = tuple[bytearray, bytearray]

OPEN: int
VERSION: str

class AuditError(Exception): ...

def allbits_main(words: list[str]) -> int: ...
def runner_main(words: list[str], own_command: list[str]) -> int: ...
def word(format: str, left_aligned: bool) -> tuple[str, int, int]: ...

@final
class Job:
    def __new__(cls, format: str, op: str, to: str | None, given: int) -> Self: ...
    @property
    def operands(self) -> list[str]: ...
    @property
    def to(self) -> str: ...

@final
class Solver:
    def __new__(cls, job: Job, left_aligned: bool, options: list[str], for_set: bool) -> Self: ...
    def count(self) -> int: ...
    def answer_set(self, start: int, stop: int) -> tuple[list[Column], _Marked]: ...
    def answer(self, columns: list[Array | list[str]]) -> _Marked: ...

@final
class Report:
    @property
    def passed(self) -> bool: ...
    @property
    def has_failure(self) -> bool: ...
    def render(self, form: str) -> str: ...

@final
class Audit:
    def __new__(cls, options: list[str], command: str, in_shell: bool) -> Self: ...
    @staticmethod
    def help() -> str: ...
    def selects(self, name: str, job: Job) -> bool: ...
    def match_names(self, selected: list[Job]) -> None: ...
    def is_one_case(self, job: Job) -> bool: ...
    def skip(self, name: str, job: Job, reason: str) -> None: ...
    def check(
        self,
        name: str,
        job: Job,
        function: Callable[[list[Column]], tuple[Array, Array]],
        left_aligned: bool,
        among: int | None,
    ) -> None: ...
    def report(
        self,
        name: str,
        description: str,
        details: dict[str, str],
        reword: Callable[[str], str] | None,
    ) -> Report: ...
    def deliver(self, report: Report) -> None: ...
