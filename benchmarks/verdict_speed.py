"""Time for a whole verdict beside predictive-maintenance-mcp, on the same samples in the same process."""

import logging
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from statistics import median

import numpy as np

from benchmarks.common import print_table
from benchmarks.rules_real import Case, cases
from fdcore.diagnosis.assess import diagnose


def peer_diagnosis() -> Callable[[np.ndarray, float, float, dict[str, float]], None]:
    """The peer's whole diagnosis, given samples in g, a rate, a speed and defect frequencies."""
    try:
        from predictive_maintenance_mcp.decision_support.diagnosis_pipeline import diagnose_vibration
        from predictive_maintenance_mcp.diagnostics.bearing_analyzer import check_frequency_set
    except ImportError:
        sys.exit("This benchmark needs the peer: pip install predictive-maintenance-mcp==0.13.0")
    logging.disable(logging.WARNING)

    def run(accel_g: np.ndarray, rate_hz: float, rpm: float, frequencies_hz: dict[str, float]) -> None:
        diagnose_vibration(accel_g, rate_hz, rpm, signal_unit="g")
        check_frequency_set(accel_g, rate_hz, frequencies_hz, rpm)

    return run


def median_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * median(times)


def time_both(case: Case, duration_s: float) -> tuple[float, float]:
    peer, setup = peer_diagnosis(), case.setup
    signal = replace(case.signal, values=case.signal.values[: round(duration_s * case.signal.rate_hz)])
    accel_g = signal.values.astype(float) * signal.scale
    orders = {name.upper(): getattr(setup.bearing, name) * setup.rpm / 60 for name in ("bpfo", "bpfi", "bsf", "ftf")}
    return median_ms(lambda: diagnose(signal, setup)), median_ms(
        lambda: peer(accel_g, signal.rate_hz, setup.rpm, orders)
    )


def main() -> None:
    rows = []
    for name, duration_s, every in (("cwru", 1, 4), ("ims", 1, 33), ("mfpt", 1, 1), ("hit", 5, 2), ("cwru", 10, 4)):
        chosen = [case for case in cases(name)[::every] if case.signal.duration_s >= duration_s]
        ours, peers = np.array([time_both(case, duration_s) for case in chosen]).T
        title = f"{name.upper()}, {duration_s} s at {chosen[0].signal.rate_hz / 1e3:.3g} kHz"
        ratios = f"{peers.sum() / ours.sum():.1f}", f"{(peers / ours).min():.1f}"
        rows.append((title, len(chosen), f"{ours.mean():.2f}", f"{peers.mean():.1f}", *ratios))
    print_table("One verdict", ("Recordings", "Count", "fdcore, ms", "Peer, ms", "Times faster", "Worst case"), rows)


if __name__ == "__main__":
    main()
