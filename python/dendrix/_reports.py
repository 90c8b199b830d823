"""HTML reports, in a notebook or a file."""

import html
import os
from pathlib import Path


class Report:
    """A self-contained page. A notebook shows it inline."""

    def __init__(self, page: str) -> None:
        self.html = page

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles apart from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" sandbox="allow-scripts" '
            'title="Dendrix report" style="width: 100%; height: 48em; border: 0"></iframe>'
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")
