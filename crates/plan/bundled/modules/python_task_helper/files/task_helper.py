"""The parent of a task in Python. Targets may have Python 2, so its types stand in comments."""

import json
import sys

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_UNEXPECTED = "python.task.helper/exception"


class TaskError(Exception):
    """A failure that the task words itself."""

    def __init__(self, msg, kind, details=None, issue_code=None):
        # type: (str, str, dict[str, Any] | None, str | None) -> None
        Exception.__init__(self, msg)
        self.kind = kind
        self.details = details or {}
        self.issue_code = issue_code

    def to_hash(self):
        # type: () -> dict[str, Any]
        """The result of a task that fails with this."""
        error = {"msg": str(self), "kind": self.kind, "details": self.details}
        if self.issue_code:
            error["issue_code"] = self.issue_code
        return {"_error": error}


class TaskHelper:
    """A task defines `task`, which takes its parameters and gives its result, and calls `run`."""

    def __init__(self):
        # type: () -> None
        self.debug_statements = []  # type: list[Any]

    def debug(self, statement):
        # type: (Any) -> None
        """Keeps a statement for the details of an unexpected exception."""
        self.debug_statements.append(statement)

    def task(self, args):
        # type: (dict[str, Any]) -> Any
        raise TaskError(
            "the task must define the method 'task'", _UNEXPECTED, issue_code="EXCEPTION"
        )

    def run(self):
        # type: () -> None
        """Reads the parameters, runs the task, and prints its result or its failure."""
        try:
            print(json.dumps(self.task(json.load(sys.stdin))))
            return
        except TaskError as error:
            failure = error
        except Exception as error:
            details = {
                "class": type(error).__name__,
                "debug": getattr(self, "debug_statements", []),
            }
            failure = TaskError(str(error), _UNEXPECTED, details, "EXCEPTION")
        print(json.dumps(failure.to_hash()))
        sys.exit(1)
