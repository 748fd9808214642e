"""One self-contained HTML page from text, tables and figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from plotly.offline import get_plotlyjs

Block: TypeAlias = str | pd.DataFrame | go.Figure

_SHORT_ROWS = 30
_SHORT = '<div class="table">{table}</div>'
# Browsers hide scroll bars, so a table that is cut off would look complete.
_LONG = '<p>{rows:,} rows; scroll within the table.</p><div class="table long">{table}</div>'


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs (plain text), tables and figures."""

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


def _html(block: Block) -> Markup:
    if isinstance(block, go.Figure):
        config = {"displaylogo": False, "responsive": True}
        return Markup(block.to_html(full_html=False, include_plotlyjs=False, config=config))
    if isinstance(block, pd.DataFrame):
        table = block.to_html(index=False, border=0, na_rep="", float_format="{:.4g}".format)
        return Markup(_LONG if len(block) > _SHORT_ROWS else _SHORT).format(
            table=Markup(table), rows=len(block)
        )
    return Markup("<p>{}</p>").format(block)
