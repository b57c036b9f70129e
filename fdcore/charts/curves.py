"""Curves over the steps of a training or a search."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from fdcore.charts.style import LINE, MUTED, literal, new_figure

_FEW_STEPS = 8


def curves_figure(curves: Mapping[str, Sequence[float]], *, x_title: str, y_title: str) -> go.Figure:
    """One after another along the axis, the last in colour. They are not joined, since each begins afresh."""
    figure = new_figure(x_title=literal(x_title), y_title=literal(y_title), height=240)
    start = 1
    for number, (name, values) in enumerate(curves.items(), 1):
        figure.add_scatter(
            x=list(range(start, start + len(values))),
            y=list(values),
            mode="lines" if len(values) > 1 else "markers",
            marker_size=10,
            line={"color": LINE if number == len(curves) else MUTED, "width": 2},
            hovertemplate=f"{literal(name)}: %{{y:.3g}}<extra></extra>",
        )
        start += len(values)
    # Steps are whole numbers, also when there are only one or two.
    if start <= _FEW_STEPS:
        figure.update_xaxes(dtick=1, range=[0.5, start - 0.5])
        figure.update_yaxes(rangemode="tozero")
    return figure
