"""The names that the package offers."""

from ._answers import Answers, Flags, answer_batches, answers
from ._audit import audit
from ._dtypes import dtype
from ._library_audit import audit_library
from ._native import VERSION, AuditError
from ._options import AnswerOptions, AuditOptions
from ._report import Report

__version__ = VERSION
__all__ = [
    "AnswerOptions",
    "Answers",
    "AuditError",
    "AuditOptions",
    "Flags",
    "Report",
    "__version__",
    "answer_batches",
    "answers",
    "audit",
    "audit_library",
    "dtype",
]
