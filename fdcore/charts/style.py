"""The colours, symbols and layout that every chart shares."""

import html
from dataclasses import dataclass

import plotly.graph_objects as go

from fdcore.diagnosis.verdict import Status

LINE = "#3b8ad9"
MUTED = "#8494a7"
SERIES = (LINE, "#a66bdb", "#17a2a2", "#d9669b", "#9a8a3a", MUTED)


@dataclass(frozen=True)
class Look:
    """A status differs in shape as well as colour. `icon` is a Material Symbols name, `symbol` a Plotly marker."""

    word: str
    colour: str
    icon: str
    symbol: str


LOOKS = {
    Status.DANGER: Look("Danger", "#dc3545", "dangerous", "x"),
    Status.ALERT: Look("Alert", "#ea7317", "warning", "triangle-up"),
    Status.WATCH: Look("Watch", "#cfa406", "visibility", "diamond"),
    Status.UNKNOWN: Look("Unknown", MUTED, "help", "circle-open"),
    Status.STOPPED: Look("Stopped", "#7482c9", "pause_circle", "square"),
    Status.OK: Look("OK", "#25a065", "check_circle", "circle"),
}


def literal(text: str) -> str:
    """`text` as Plotly must be given it to show it unchanged: no HTML, template field or formula."""
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def new_figure(*, x_title: str | None, y_title: str, height: int) -> go.Figure:
    return go.Figure(
        layout={
            "height": height,
            "margin": {"l": 8, "r": 24, "t": 28, "b": 8},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": MUTED, "activecolor": LINE},
            "showlegend": False,
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
            "xaxis": {"title": {"text": x_title}, "automargin": True},
            "yaxis": {"title": {"text": y_title}, "automargin": True, "zeroline": False},
        }
    )
