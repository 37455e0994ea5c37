"""What every command's function does: asks the library, and hands over its notes and results."""

import json
import os
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

from ._arguments import File, Input, operands_of, settings_of, single
from ._library import Progress, Request, answer
from ._result import Result


class Note(UserWarning):
    """What was assumed of a file or left out of it, or a likely mistake."""


def call(command: str, inputs: Sequence[Input], options: list[str], progress: Progress | None, *,
         is_text: bool, rows: str | None = None, html: File | bool = False) -> Result | str:
    """Output that is not JSON is returned as it is.

    The report is made with the results, since making it when it is shown would mean a second run.
    """
    with tempfile.TemporaryDirectory(prefix="railyard-") as folder:
        page: File | None = Path(folder, "report.html") if html and not is_text else None
        if isinstance(html, (str, os.PathLike)):
            page = html
        arguments = [*options, *single("--html", page), *operands_of(inputs, folder)]
        reply = answer(Request(command, settings_of(inputs), arguments), progress)
        report = Path(page).read_text(encoding="utf-8") if page and Path(page).is_file() else None
    # One warning, since notes may be a report, and Python would drop the lines that it has seen.
    if reply.notes:
        warnings.warn(reply.notes.replace("railyard: note: ", "").strip(), Note, stacklevel=3)
    if is_text or not reply.output.startswith("{"):
        return reply.output
    result = Result(json.loads(reply.output))
    result.html, result._rows = report, rows
    return result
