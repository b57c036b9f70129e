"""The dashboard's own HTML, styled by style.css. Every text is escaped here and nowhere else."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from fdcore.charts.sparkline import sparkline_svg
from fdcore.charts.style import LOOKS
from fdcore.diagnosis.verdict import Fault, Finding, Status, Verdict
from fdcore.learning.examples import Label
from fdcore.plant import MachineHealth, ModelAnswer, Outcome, Result, answer_words
from pages.parts.text import count, joined


def _icon(name: str) -> str:
    return f'<span class="fd-icon" aria-hidden="true" translate="no">{name}</span>'


def _muted(text: str) -> str:
    return f'<div class="fd-muted">{escape(text)}</div>'


def _box(classes: str, status: Status, *parts: str) -> str:
    return f'<div class="{classes}" style="--fd-status: {LOOKS[status].colour}">{"".join(parts)}</div>'


def _badge(status: Status) -> str:
    return f'<div><span class="fd-status">{_icon(LOOKS[status].icon)}{LOOKS[status].word}</span></div>'


def titled(title: str, *details: str) -> str:
    return f"<div><strong>{escape(title)}</strong>{''.join(_muted(detail) for detail in details if detail)}</div>"


def _score(health: int | None) -> str:
    return f'<div class="fd-number">{"–" if health is None else health}</div>'


def status_tile(status: Status, machines: int, *, chosen: bool) -> str:
    classes = "fd-tile" + " fd-chosen" * chosen + " fd-none" * (not machines)
    return _box(classes, status, _badge(status), f'<div class="fd-number">{machines:,}</div>')


def machine_heads() -> str:
    heads = ("Status", "Machine", "Fault", "Health", "Trend", "Last reading")
    return f'<div class="fd-heads fd-machine">{"".join(map(_muted, heads))}</div>'


def machine_row(health: MachineHealth) -> str:
    machine, last = health.machine, health.last_reading
    scores = [score for score in health.trend if score is not None]
    svg = b64encode(sparkline_svg(health.trend, colour=LOOKS[health.status].colour).encode()).decode()
    trend = (
        f'<img src="data:image/svg+xml;base64,{svg}" alt="Health from {scores[0]} to {scores[-1]}">' if scores else ""
    )
    where = health.worst_point.name if health.worst_point and health.status is not Status.OK else None
    when = f"{last.day} {last:%b %Y}" if last else "No date" if health.readings else "Never"
    return _box(
        "fd-row fd-machine",
        health.status,
        _badge(health.status),
        titled(machine.name, joined(machine.simulated and "Simulated", machine.machine_type)),
        titled(headline(health), joined(where, health.summary)),
        _score(health.health),
        f"<div>{trend}</div>",
        f"<div>{when}{_muted(count(health.readings, 'reading'))}</div>",
    )


def headline(verdict: Verdict | MachineHealth) -> str:
    """The fault, unless its name would contradict the status beside it."""
    if verdict.status is Status.UNKNOWN:
        return "Cannot tell"
    if verdict.status is Status.WATCH and verdict.fault in (Fault.HEALTHY, Fault.UNKNOWN):
        return "Worth watching"
    if verdict.status is Status.OK and verdict.fault is Fault.UNKNOWN:
        return "Only partly checked"
    return verdict.fault.words


def outcome_row(outcome: Outcome) -> str:
    origin = joined(outcome.file, outcome.channel)
    if not (outcome.verdict and outcome.machine and outcome.point):
        badge = f'<div><span class="fd-status">{_icon("block")}Refused</span></div>'
        return _box(
            "fd-row fd-outcome", Status.UNKNOWN, badge, titled(origin), titled("Not stored", outcome.reason or "")
        )
    verdict = outcome.verdict
    again = "Already stored at this point, so nothing was added." if outcome.result is Result.DUPLICATE else ""
    model = _model_line(outcome.answer)
    return _box(
        "fd-row fd-outcome",
        verdict.status,
        _badge(verdict.status),
        titled(joined(outcome.machine.name, outcome.point.name), origin),
        f"<div>{titled(headline(verdict), again, verdict.summary, verdict.action, *outcome.notes)}{model}</div>",
        _icon("chevron_right"),
    )


def verdict_banner(verdict: Verdict | MachineHealth, context: str, answer: ModelAnswer | None = None) -> str:
    title = (
        f'<div class="fd-headline">{_badge(verdict.status)}<strong>{headline(verdict)}</strong>{_muted(context)}</div>'
    )
    action = f"<p><strong>What to do:</strong> {escape(verdict.action)}</p>" if verdict.action else ""
    return _box(
        "fd-verdict",
        verdict.status,
        f"<div>{title}<p>{escape(verdict.summary)}</p>{action}{_model_line(answer)}</div>",
        f'<div class="fd-score">{_score(verdict.health)}{_muted("health, of 100")}</div>',
    )


def rules_opinion(rules: Verdict) -> str:
    return f'<div class="fd-opinion">{_muted("The rules")}{titled(headline(rules), rules.summary)}</div>'


def model_opinion(answer: ModelAnswer) -> str:
    said = str(Label(answer.label, answer.severity)) if answer.label and answer.applies else "No answer"
    return (
        f'<div class="fd-opinion">{_muted("The model")}<strong>{escape(said)}</strong> {_tags(answer)}'
        f"{_muted(answer_words(answer))}</div>"
    )


def _model_line(answer: ModelAnswer | None) -> str:
    if answer is None:
        return ""
    return f'<div class="fd-model"><strong>Model:</strong> {escape(answer_words(answer))} {_tags(answer)}</div>'


def _tags(answer: ModelAnswer) -> str:
    tags = (
        (not answer.applies, Status.UNKNOWN, "help", "Abstains"),
        (answer.applies and not answer.verified, Status.UNKNOWN, "help", "Unverified"),
        (answer.agrees is False, Status.WATCH, "call_split", "Disagrees"),
    )
    return "".join(
        _box("fd-status", status, _icon(icon), word) + " " for applies, status, icon, word in tags if applies
    )


def fact_list(facts: Iterable[tuple[str, str]]) -> str:
    cells = (f"{_muted(name)}<div>{escape(value)}</div>" for name, value in facts)
    return f'<div class="fd-facts">{"".join(cells)}</div>'


def finding_list(findings: Iterable[Finding]) -> str:
    return "".join(
        _box("fd-finding", one.status, _badge(one.status), f"<div>{escape(one.text)}{_muted(one.action)}</div>")
        for one in findings
    )


def figure_list(figures: Iterable[tuple[str, str, str]]) -> str:
    """Each figure is a title, a value and a unit."""
    cells = (
        f'<div>{_muted(title)}<span class="fd-number">{escape(value)}</span> '
        f'<span class="fd-muted">{escape(unit)}</span></div>'
        for title, value, unit in figures
    )
    return f'<div class="fd-figures">{"".join(cells)}</div>'
