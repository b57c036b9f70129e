"""A model's features in two dimensions."""

from collections.abc import Sequence

import plotly.graph_objects as go

from fdcore.charts.style import LINE, literal, new_figure
from fdcore.learning.card import MapPoint

_COLOURS = (LINE, "#ea7317", "#25a065", "#a66bdb", "#d9669b", "#17a2a2", "#cfa406")
# Five shapes and seven colours give 35 classes a look of their own.
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "star")


def feature_map_figure(points: Sequence[MapPoint], classes: Sequence[str]) -> go.Figure:
    """Each class has a colour and a shape. Beside points of a new condition, the old ones are hollow."""
    figure = new_figure(x_title=None, y_title="", height=340 + 12 * len(classes))
    any_new = any(point.new for point in points)
    listed = set()
    for label, new in sorted({(point.label, point.new) for point in points}):
        own = [point for point in points if (point.label, point.new) == (label, new)]
        name = literal(classes[label]) if label >= 0 else "No label"
        hollow = any_new and not new
        figure.add_scatter(
            x=[point.x for point in own],
            y=[point.y for point in own],
            mode="markers",
            name=name,
            legendgroup=str(label),
            showlegend=label not in listed,
            marker={
                "color": _COLOURS[label % len(_COLOURS)],
                "symbol": _SYMBOLS[label % len(_SYMBOLS)] + "-open" * hollow,
                "size": 8,
                "opacity": 0.55 if hollow else 0.8,
            },
            hovertext=[f"{name}<br>{literal(point.condition)}" for point in own],
            hoverinfo="text",
        )
        listed.add(label)
    # The axes have no unit: only nearness means anything.
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
    figure.update_layout(showlegend=True, legend={"y": 0, "yanchor": "top"}, xaxis=bare, yaxis=bare)
    return figure
