"""A small health trend for a row of a list."""

from collections.abc import Sequence

from fdcore.charts.style import MUTED

_WIDTH, _HEIGHT, _PAD = 120, 34, 4


def sparkline_svg(health: Sequence[float | None], *, colour: str) -> str:
    """Scores oldest first, on the whole 0-100 scale so that rows can be compared. None draws nothing."""
    step = (_WIDTH - 2 * _PAD) / max(len(health) - 1, 1)
    points = [
        (_WIDTH - _PAD - age * step, _PAD + (100 - score) * (_HEIGHT - 2 * _PAD) / 100)
        for age, score in enumerate(reversed(health))
        if score is not None
    ]
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    newest = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points[:1])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}">'
        f'<path d="M{_PAD} {_HEIGHT - _PAD}H{_WIDTH - _PAD}" stroke="{MUTED}" stroke-opacity=".3"/>'
        f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="1.8" stroke-linejoin="round"/>'
        f"{newest}</svg>"
    )
