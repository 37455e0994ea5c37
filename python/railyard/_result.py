"""A command's results, and how pandas and Jupyter see them."""

import contextlib
import html
import pprint
from typing import TYPE_CHECKING, Any

from ._library import BadInput

if TYPE_CHECKING:
    import pandas


class Result(dict[str, Any]):
    """The command's JSON as plain values. Jupyter shows its report."""

    #: The report that --html writes, if the command has one.
    html: str | None = None
    _rows: str | None = None

    def to_frame(self, key: str | None = None) -> "pandas.DataFrame":
        """A row for each entry of the list at `key`, such as "stages", and a column for each path.

        Without `key` the rows are the command's own, such as a sweep's runs, or else one result.
        """
        import pandas

        key = key or self._rows
        entries: Any = self
        for name in key.split(".") if key else []:
            entries = entries.get(name) if isinstance(entries, dict) else None
        if key and not isinstance(entries, list):
            raise BadInput(f"the results have no list '{key}'; see their keys()")
        entries = entries if key else [self]
        frame = pandas.json_normalize([e if isinstance(e, dict) else {key: e} for e in entries])
        # Settings are text in JSON, and as text 16 would be sorted before 2.
        for column in frame.filter(regex=r"^(settings|resolved)\.(?!.*\.name$)"):
            with contextlib.suppress(ValueError):
                frame[column] = pandas.to_numeric(frame[column])
        return frame

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        # A notebook stores this beside the report, and in full a sweep is thousands of lines.
        printer.text(pprint.pformat(dict(self), depth=2, sort_dicts=False, width=100))

    def _repr_html_(self) -> str | None:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return self.html and (
            f'<iframe title="Railyard report" srcdoc="{html.escape(self.html)}"'
            ' sandbox="allow-scripts" allow="clipboard-write"'
            ' style="width: 100%; height: 720px; border: 0; resize: vertical"></iframe>')
