"""The colours and layout that every figure shares."""

from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's palette, which stays distinct under the common colour-vision deficiencies.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
GREY = "#9A9A9A"
COLOUR_SCALE = "Viridis"


def styled(figure: go.Figure, **layout: Any) -> go.Figure:
    """Give `figure` the common look, then the `layout` settings of its own."""
    figure.update_layout(
        template="simple_white",
        colorway=COLOURS,
        height=420,
        margin={"l": 70, "r": 30, "t": 50, "b": 60},
        font={"family": "system-ui, sans-serif", "size": 13},
    )
    return figure.update_layout(**layout)


def plain(text: object) -> str:
    """A user's text for a label or a hover box, where plotly would otherwise read tags."""
    for symbol, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("%{", "&#37;{")):
        text = str(text).replace(symbol, entity)
    return str(text)
