"""What carrying a model to a new condition achieved."""

import streamlit as st

from fdcore.charts.feature_map import feature_map_figure
from fdcore.charts.scores import shares_figure
from fdcore.learning.card import Card
from fdcore.learning.classifier import Adaptation
from fdcore.learning.splits import HeldOut
from pages.parts import markup
from pages.parts.display import CHART_GRID, panel, show_chart, show_warnings
from pages.parts.model_words import ADAPTATIONS, class_names
from pages.parts.text import duration, plain


def show_transfer_score(card: Card) -> None:
    transfer = card.transfers[-1]
    before, after = transfer.before, transfer.after
    doubt = "too few to judge" if after is None or after.held_out is HeldOut.LATER_PARTS else ""
    figures = [
        ("Right before", f"{before.balanced_accuracy:.0%}" if before else "–", ""),
        ("Right after", f"{after.balanced_accuracy:.0%}" if after else "–", doubt),
        ("Classes verified", f"{sum(map(bool, transfer.counts))} of {len(card.classes)}", ""),
        ("Took", duration(transfer.seconds), ""),
    ]
    st.html(markup.figure_list(figures))
    if after:
        st.markdown(f"At {plain(transfer.condition)}, on samples that were left out: {plain(after)}.")
    show_warnings(transfer.warnings)
    if not all(transfer.counts):
        st.caption(
            "The scores cover only the classes that had samples. The model can still name the others, but marks such "
            "an answer as unverified, and raises no status by it. Transfer again when an inspection finds one."
        )


def show_transfer_detail(card: Card) -> None:
    transfer, classes = card.transfers[-1], class_names(card)
    with st.grid(2, **CHART_GRID):
        if transfer.before and transfer.after:
            with panel("change", "Each class, before and after"):
                series = {"Before": transfer.before.recalls, "After": transfer.after.recalls}
                figure = shares_figure(classes, series, title="Share found, of the left-out samples")
                show_chart(figure, key="change", alt="Recall of each class before and after")
        with panel("ways", "Ways compared"):
            _show_ways(card)
        maps = {"before": transfer.map_before, "after": transfer.map_after}
        for when, points in maps.items():
            with panel(f"map-{when}", f"How the model sees the recordings, {when}"):
                st.caption(f"Hollow marks are the old conditions, and solid ones {plain(transfer.condition)}.")
                show_chart(feature_map_figure(points, classes), key=f"map-{when}", alt=f"Map of the features {when}")
    with panel("old", "The old conditions"):
        old = ", ".join(name for name in card.conditions if name != transfer.condition) or "the old conditions"
        st.markdown(
            f"Answers at {plain(old)} stay as they were, because this model keeps the original for them. On pieces of "
            f"its own training recordings the original gets {transfer.old_before:.0%} right; the adapted part, which "
            f"is not used there, would get {transfer.old_after:.0%}."
        )


def _show_ways(card: Card) -> None:
    transfer = card.transfers[-1]
    used = f"**{ADAPTATIONS[transfer.used]}** was used"
    if len(transfer.candidates) < 2:
        why = "as you chose" if transfer.asked is not Adaptation.AUTO else "since these samples cannot compare the ways"
        st.markdown(f"{used}, {why}.")
        return
    st.markdown(f"{used}: no other did better on the left-out samples.")
    names = [ADAPTATIONS[Adaptation(name)] for name in transfer.candidates]
    figure = shares_figure(names, {"Right": list(transfer.candidates.values())}, title="Right, averaged over classes")
    show_chart(figure, key="ways", alt="The score of each way of adapting")
