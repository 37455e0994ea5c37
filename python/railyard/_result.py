"""A command's results, and how pandas and Jupyter see them."""

import contextlib
import html
import pprint
import re
from typing import TYPE_CHECKING, Any

from ._library import BadInput

if TYPE_CHECKING:
    import pandas


def _find(value: Any, path: str) -> Any:
    """The path is as in railyard.h, such as "options[0].sizes". None if it leads nowhere."""
    for index, name in re.findall(r"\[(\d+)\]|([^.[]+)", path):
        if index:
            is_there = isinstance(value, list) and int(index) < len(value)
            value = value[int(index)] if is_there else None
        else:
            value = value.get(name) if isinstance(value, dict) else None
    return value


def _typed(column: "pandas.Series") -> "pandas.Series":
    """Settings are text in JSON, where 16 would be sorted before 2, and "true" is not True."""
    import pandas

    with contextlib.suppress(ValueError):
        return pandas.to_numeric(column)
    truths = column.astype(str).str.lower().map({"true": True, "false": False})
    return truths if truths.count() == column.count() else column


class Result(dict[str, Any]):
    """The command's JSON as plain values. Jupyter shows its report."""

    #: The report that --html writes, if the command has one.
    html: str | None = None
    _rows: str | None = None

    def to_frame(self, key: str | None = None) -> "pandas.DataFrame":
        """A row for each entry of the list at `key`, such as "stages" or "options[0].sizes".

        Without `key` the rows are the command's own, such as a sweep's runs, or else one result.
        There is a column for each path, and those of the varied settings come first.
        """
        import pandas

        key = key or self._rows
        entries = _find(self, key) if key else [self]
        if not isinstance(entries, list):
            raise BadInput(f"the results have no list '{key}'; see their keys(), and give a path "
                           "such as 'stages' or 'options[0].sizes'")
        frame = pandas.json_normalize([e if isinstance(e, dict) else {key: e} for e in entries])
        for column in frame.filter(regex=r"^(settings|resolved)\.(?!.*\.name$)"):
            frame[column] = _typed(frame[column])
        # A row with no results would leave a column of objects, whose ~True is -2.
        for column in frame.select_dtypes(object):
            if pandas.api.types.infer_dtype(frame[column], skipna=True) == "boolean":
                frame[column] = frame[column].astype("boolean")
        return frame[sorted(frame, key=lambda column: not column.startswith("settings."))]

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        # A notebook stores this beside the report, and in full a sweep is thousands of lines.
        printer.text(pprint.pformat(dict(self), depth=2, sort_dicts=False, width=100))

    def _repr_html_(self) -> str | None:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return self.html and (
            f'<iframe title="Railyard report" srcdoc="{html.escape(self.html)}"'
            ' sandbox="allow-scripts" allow="clipboard-write"'
            ' style="width: 100%; height: 720px; border: 0; resize: vertical"></iframe>')
