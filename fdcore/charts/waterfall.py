"""One point's spectra over time."""

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb, label_rgb, sample_colorscale

from fdcore.charts.style import LINE, MUTED, literal, new_figure
from fdcore.plant import Units, Waterfall
from fdcore.plant.units import conversion

_ROWS_SPANNED = 3  # by the tallest line of all


def waterfall_figure(waterfall: Waterfall, *, units: Units = Units.METRIC) -> go.Figure:
    """The oldest is at the bottom. All share one scale, so that growth shows as height."""
    factor, unit = conversion(waterfall.unit, units)
    amplitudes, names = waterfall.amplitude * factor, [f"{time:%d %b %Y, %H:%M}" for time in waterfall.times]
    tallest = float(np.nanmax(amplitudes, initial=0)) or 1.0
    figure = new_figure(x_title="Frequency, Hz", y_title="", height=200 + 17 * len(names))
    ends = [label_rgb(hex_to_rgb(colour)) for colour in (LINE, MUTED)]
    colours = sample_colorscale(ends, np.linspace(0, 1, len(names)).tolist())[::-1]
    for row, (name, amplitude, colour) in enumerate(zip(names, amplitudes, colours, strict=True)):
        figure.add_scatter(
            x=waterfall.freq_hz,
            y=row + amplitude * _ROWS_SPANNED / tallest,
            customdata=amplitude,
            mode="lines",
            line={"color": colour, "width": 1.1},
            hovertemplate=f"%{{customdata:.3g}} {literal(unit)} at %{{x:,.1f}} Hz<br>{name}<extra></extra>",
        )
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "yanchor": "bottom", "showarrow": False}
    figure.add_annotation(text=f"Tallest line: {tallest:.3g} {literal(unit)}", **corner)
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}
    return figure.update_layout(yaxis=ticks, hovermode="closest")
