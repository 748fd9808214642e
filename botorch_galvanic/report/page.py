"""One self-contained HTML page from text, tables and figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape
from plotly.io import to_html
from plotly.offline import get_plotlyjs

from botorch_galvanic.report.command import COMMAND, in_flags
from botorch_galvanic.report.style import Sketch
from botorch_galvanic.saving import PathLike

if TYPE_CHECKING:
    import plotly.graph_objects as go

Block: TypeAlias = "str | list[str] | pd.DataFrame | Sketch | go.Figure"

_CONFIG = {
    "displaylogo": False,
    "responsive": True,
    "showSendToCloud": False,  # That button would upload the user's data to Plotly.
    "modeBarButtonsToRemove": ["select2d", "lasso2d"],
}
_SHORT_ROWS = 30
_SHORT = '<div class="table">{table}</div>'
# Browsers hide scroll bars, so a table that is cut off would look complete.
_LONG = (
    "<p>{rows:,} rows; scroll within the table, down and sideways.</p>"
    '<div class="table long">{table}</div>'
)


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs (plain text), lists, tables and figures."""

    title: str
    blocks: Sequence[Block]


def render_page(title: str, sections: Sequence[Section], *, notice: str = "") -> str:
    """The HTML of a page that needs no network. `notice` stands in a box under the title."""
    environment = Environment(loader=PackageLoader(__package__), autoescape=True)
    return environment.get_template("page.html").render(
        title=title,
        notice=notice,
        sections=[(part.title, [_html(block) for block in part.blocks]) for part in sections],
        plotly=Markup(get_plotlyjs()),
    )


def page_path(path: PathLike) -> Path:
    """`path`, if a page may be written there without replacing a file of another kind."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{path}: a page is a file whose name ends in .html.")
    return Path(path)


def _html(block: Block) -> Markup:
    if isinstance(block, str):
        return Markup("<p>{}</p>").format(_text(block))
    if isinstance(block, list):
        return Markup("<ul><li>{}</li></ul>").format(Markup("</li><li>").join(map(_text, block)))
    if isinstance(block, pd.DataFrame):
        frame = _LONG if len(block) > _SHORT_ROWS else _SHORT
        return Markup(frame).format(table=_table(block), rows=len(block))
    figure = block if isinstance(block, dict) else block.to_dict()
    return Markup(to_html(figure, _CONFIG, include_plotlyjs=False, full_html=False, validate=False))


def _text(text: str) -> Markup:
    said = in_flags(text) if COMMAND.get() else text
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(said))))


def _table(frame: pd.DataFrame) -> Markup:
    """pandas' own `to_html` takes seconds for the runs of a large study. Blank columns go."""
    frame = frame.astype(object).where(frame.notna(), "")
    frame = frame.loc[:, frame.ne("").any() | frame.empty]
    head = "".join(f"<th>{escape(name)}</th>" for name in frame.columns)
    cells = frame.to_numpy().tolist()
    body = "".join(f"<tr><td>{'</td><td>'.join(map(_cell, row))}</td></tr>\n" for row in cells)
    # A narrow cell then breaks before an interval, and not inside it.
    body = re.sub(r"(?<=\d) to (?=-?\d)", "&nbsp;to&nbsp;", body)
    return Markup(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")


def _cell(value: object) -> str:
    return f"{float(f'{value:.4g}'):g}" if isinstance(value, float) else escape(value)
