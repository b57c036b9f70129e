"""What history adds to a trend: the baseline, its limits, repairs and the forecast."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fdcore.charts.style import LINE, LOOKS, MUTED, literal
from fdcore.diagnosis.verdict import Status
from fdcore.health.baselines import SPEED_BAND
from fdcore.plant import Outlook

_LIMITS = (Status.WATCH, Status.ALERT, Status.DANGER)


def at_condition_of(rows: pd.DataFrame, recording_id: int | None) -> pd.DataFrame:
    """Those of a `Trend`'s rows that ran as this reading did, or else the last. Each condition has its own baseline."""
    rows = rows[rows["phase"].isin(("learning", "compared"))]
    if rows.empty:
        return rows
    like = rows[rows["recording_id"] == recording_id]
    like = (rows if like.empty else like).iloc[-1]
    same_name = rows["condition"].isna() if pd.isna(like["condition"]) else rows["condition"] == like["condition"]
    return rows[same_name & np.isclose(rows["rpm"], like["rpm"], rtol=SPEED_BAND - 1, equal_nan=True)]


def add_baseline(figure: go.Figure, rows: pd.DataFrame, factor: float, *, with_limits: bool) -> None:
    """Steps, since each reading was compared with the baseline of its own time. There is a gap while it learned."""
    guides = [("baseline", MUTED, "dash")]
    guides += [(status.value, LOOKS[status].colour, "dot") for status in _LIMITS if with_limits]
    for column, colour, dash in guides:
        values = rows[column] * factor
        if values.notna().any():
            steps = values.fillna(-1)
            corners = (steps != steps.shift(1)) | (steps != steps.shift(-1))
            figure.add_scatter(
                x=rows["time"][corners],
                y=values[corners],
                mode="lines",
                line={"color": colour, "dash": dash, "width": 1.4, "shape": "hv"},
                name=column.capitalize(),
                showlegend=column == "baseline",
                hovertemplate=f"{column.capitalize()}{' limit' * (column != 'baseline')}: %{{y:.3g}}<extra></extra>",
            )


def add_repairs(figure: go.Figure, repairs: Sequence[tuple[datetime, str]], later: Sequence[datetime]) -> None:
    """`later` are those beyond the end of the axis."""
    if later:
        corner = {
            "xref": "paper",
            "yref": "paper",
            "x": 1,
            "y": 0,
            "xanchor": "right",
            "yanchor": "bottom",
            "showarrow": False,
        }
        figure.add_annotation(text=f"Repair on {later[0]:%d %b %Y} →", font_color=LINE, **corner)
    if repairs:
        # The labels stand between the legend and the plot, where no reading can be.
        figure.update_layout(legend_y=1.1)
    for time, note in repairs:
        figure.add_shape(type="line", x0=time, x1=time, yref="paper", y0=0, y1=1, line={"color": LINE, "width": 1.5})
        place = {"x": time, "yref": "paper", "y": 1, "xanchor": "center", "yanchor": "bottom", "showarrow": False}
        figure.add_annotation(text="Repair", hovertext=literal(note) or None, font_color=LINE, **place)


def add_outlook(figure: go.Figure, outlook: Outlook, factor: float) -> None:
    """A fan between the fastest and the slowest growth that the forecast allows."""
    shares = np.linspace(0, 1, 12)
    levels = (factor * outlook.level * (outlook.limit / outlook.level) ** shares).tolist()
    fast, slow = (
        [outlook.time + share * (end - outlook.time) for share in shares.tolist()]
        for end in (outlook.earliest, outlook.latest)
    )
    figure.add_scatter(
        x=fast + slow[::-1],
        y=levels + levels[::-1],
        mode="lines",
        fill="toself",
        fillcolor=LOOKS[outlook.status].colour,
        line_width=0,
        opacity=0.4,
        name="Forecast",
        hoverinfo="skip",
    )
