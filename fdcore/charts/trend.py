"""A point's readings over time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fdcore.charts.style import LOOKS, MUTED, SERIES, literal, new_figure
from fdcore.charts.thinning import peak_indices
from fdcore.diagnosis.iso import Limits
from fdcore.diagnosis.verdict import Fault, Status
from fdcore.signals.units import UNITS

_ACCELERATION = "m/s²"
_ZONE_COLOURS = {"A": Status.OK, "B": Status.OK, "C": Status.ALERT, "D": Status.DANGER}


@dataclass(frozen=True)
class Measure:
    """A column of a history. Its values times `factor` are in `unit`."""

    title: str
    unit: str
    factor: float = 1.0

    def unit_for(self, recorded_in: str) -> str:
        return "uncalibrated" if self.unit == _ACCELERATION and not UNITS[recorded_in].calibrated else self.unit


MEASURES = {
    "health": Measure("Health", "out of 100"),
    "velocity_mm_s": Measure("Velocity RMS", "mm/s"),
    "accel_rms": Measure("Acceleration RMS", _ACCELERATION),
    "accel_peak": Measure("Acceleration peak", _ACCELERATION),
    "envelope_rms": Measure("Envelope level", _ACCELERATION),
    "crest_factor": Measure("Crest factor", ""),
    "kurtosis": Measure("Kurtosis", ""),
    "outer_race_depth": Measure("Outer-race modulation", "%", 100),
    "inner_race_depth": Measure("Inner-race modulation", "%", 100),
    "rolling_element_depth": Measure("Rolling-element modulation", "%", 100),
    "cage_depth": Measure("Cage modulation", "%", 100),
    "shaft_hz": Measure("Speed", "rpm", 60),
    "rms": Measure("RMS as recorded", ""),
}


def trend_figure(
    history: pd.DataFrame,
    column: str,
    *,
    limits: Limits | None = None,
    selected_id: int | None = None,
    height: int = 270,
    max_points: int = 800,
) -> go.Figure:
    """`history` is as `Recordings.history` gives it. Each marker's `customdata` starts with its recording's id.

    A reading without a value is drawn at zero, so that it can still be seen and clicked. `limits` apply to velocity.
    """
    measure = MEASURES[column]
    unit = " or ".join(history["unit"].unique() if column == "rms" else _units(history, measure))
    table = history.assign(value=history[column].astype(float) * measure.factor)
    ranks = table["status"].map({status.value: status.rank for status in Status})
    # Half the points go to the peaks of the value, and half to the worst statuses, which need not coincide.
    kept = (peak_indices(series.to_numpy(float), max_points=max_points // 2) for series in (table["value"], ranks))
    shown = table.iloc[np.union1d(*kept)]
    top = 105.0 if column == "health" else 1.15 * float(np.nanmax(table["value"].to_numpy(), initial=0)) or 1.0

    figure = new_figure(x_title=None, y_title=unit or measure.title, height=height)
    if limits and column == "velocity_mm_s":
        top = max(top, 1.2 * limits.cd_mm_s)
        _add_zones(figure, limits, top)
    _add_lines(figure, shown)
    for status, readings in shown.groupby("status"):
        look = LOOKS[Status(str(status))]
        figure.add_scatter(
            x=readings["time"],
            y=readings["value"].fillna(0),
            customdata=[[int(one)] for one in readings["recording_id"]],
            mode="markers",
            marker={"color": look.colour, "symbol": look.symbol, "size": 9 if len(shown) < 150 else 6},
            unselected={"marker": {"opacity": 1}},
            name=look.word,
            legendrank=Status(str(status)).rank,
            hovertext=[_describe(reading, look.word, unit) for reading in readings.to_dict("records")],
            hoverinfo="text",
        )
    chosen = table[table["recording_id"] == selected_id]
    figure.add_scatter(
        x=chosen["time"],
        y=chosen["value"].fillna(0),
        mode="markers",
        marker={"symbol": "circle-open", "size": 20, "color": SERIES[0], "line": {"width": 2}},
        hoverinfo="skip",
        showlegend=False,
    )
    first, last = table["time"].min(), table["time"].max()
    margin = (last - first) * 0.04 or pd.Timedelta(days=2)
    return figure.update_layout(
        showlegend=True,
        hovermode="closest",
        xaxis_range=[first - margin, last + margin],
        yaxis_range=[-0.05 * top, top],
    )


def _units(history: pd.DataFrame, measure: Measure) -> list[str]:
    return sorted({measure.unit_for(unit) for unit in history["unit"].unique()})


def _add_zones(figure: go.Figure, limits: Limits, top: float) -> None:
    edges = (0, limits.ab_mm_s, limits.bc_mm_s, limits.cd_mm_s, top)
    for (zone, status), low, high in zip(_ZONE_COLOURS.items(), edges, edges[1:], strict=False):
        band = {"xref": "paper", "x0": 0, "x1": 1, "y0": low, "y1": high, "layer": "below", "line_width": 0}
        figure.add_shape(type="rect", fillcolor=LOOKS[status].colour, opacity=0.06 if zone == "A" else 0.14, **band)
        figure.add_annotation(text=zone, xref="paper", x=1, xanchor="left", y=(low + high) / 2, showarrow=False)


def _add_lines(figure: go.Figure, shown: pd.DataFrame) -> None:
    """A line for each operating condition, since levels at different loads are not one trend."""
    conditions = shown["condition"].astype(object).fillna("No condition")
    apart = 1 < conditions.nunique() <= len(SERIES)
    for colour, (name, readings) in zip(SERIES, shown.groupby(conditions) if apart else [("", shown)], strict=False):
        figure.add_scatter(
            x=readings["time"],
            y=readings["value"],
            mode="lines",
            line={"color": colour if apart else MUTED, "width": 1.3},
            name=literal(str(name)),
            showlegend=apart,
            hoverinfo="skip",
        )


def _describe(reading: dict, word: str, unit: str) -> str:
    when = f"{reading['time']:%d %b %Y, %H:%M}" + ("" if reading["time_known"] else " (imported)")
    value = "No value" if np.isnan(reading["value"]) else f"{reading['value']:.4g} {unit}"
    condition = f"<br>{literal(reading['condition'])}" if isinstance(reading["condition"], str) else ""
    return f"<b>{value}</b><br>{word}: {Fault(reading['fault']).words}<br>{when}{condition}"
