"""Importing IMS-style text files, beside a loop of pandas.read_csv and predictive-maintenance-mcp's diagnosis.

Each import is a whole `fdcore import` process, so its start, its workers' and its printing are counted. The peer's
loop runs in this process after a warm-up, and stores nothing.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import soundfile

from benchmarks.common import exported, manifest, print_table
from benchmarks.verdict_speed import peer_diagnosis
from fdcore.plant import Plant

RATE_HZ, RPM, SCALE_G = 20_480, 2000, 80.0
ORDERS = {"BPFO": 7.0921, "BPFI": 8.9079, "BSF": 4.1975, "FTF": 0.4433}


def write_files(folder: Path, count: int) -> list[Path]:
    """The whole run to failure, stretched to `count` files. Each has its own shift and last digits."""
    originals, random = sorted(manifest("ims").parent.glob("*.flac")), np.random.default_rng(0)
    spelled = np.array([f"{milli_g / 1000:.3f}" for milli_g in range(-9999, 10_000)], dtype=object)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [
        folder / f"{datetime(2004, 2, 12, 10, 32, 39) + timedelta(minutes=10 * number):%Y.%m.%d.%H.%M.%S}"
        for number in range(count)
    ]
    for number, path in enumerate(paths):
        if not path.exists():
            accel_g = soundfile.read(originals[number * len(originals) // count])[0] * SCALE_G
            milli_g = np.roll(np.rint(1000 * accel_g).astype(int), random.integers(8), axis=0)
            milli_g += random.integers(-1, 2, milli_g.shape)
            rows = spelled[milli_g.clip(-9999, 9999) + 9999].tolist()
            path.write_bytes(("\r\n".join(map("\t".join, rows)) + "\r\n").encode())
    return paths


def time_import(folder: Path, count: int, *options: str) -> tuple[float, float, float]:
    """Wall and processor seconds, and the most megabytes that the process and its workers held together."""
    with tempfile.TemporaryDirectory() as home:
        settings = f"--rate {RATE_HZ} --unit g --rpm {RPM} --machine rig --orders {','.join(map(str, ORDERS.values()))}"
        command = [sys.executable, "-m", "fdcore", "import", str(folder), "--home", home, *settings.split(), *options]
        start, before, most = time.perf_counter(), os.times(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while True:
            try:
                most = max(most, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
                process.wait(0.1)
                break
            except (psutil.TimeoutExpired, psutil.NoSuchProcess):
                if process.poll() is not None:
                    break
        wall_s, cpu_s = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
        verdicts = exported(Plant(home), "verdicts")
        assert len(verdicts) == 4 * count and all(row["phase"] for row in verdicts), "Not everything was stored."
    return wall_s, cpu_s, most / 1e6


def time_peer(paths: list[Path]) -> tuple[float, float]:
    peer, frequencies_hz = peer_diagnosis(), {name: order * RPM / 60 for name, order in ORDERS.items()}

    def judge(path: Path) -> None:
        for accel_g in pd.read_csv(path, sep="\t", header=None).to_numpy().T:
            peer(np.ascontiguousarray(accel_g), RATE_HZ, RPM, frequencies_hz)

    judge(paths[0])
    start, cpu_start = time.perf_counter(), time.process_time()
    for path in paths:
        judge(path)
    return time.perf_counter() - start, time.process_time() - cpu_start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--peer-every", type=int, default=1, help="time the peer on every Nth file, and scale up")
    parser.add_argument("--folder", type=Path, help="keep the generated files here, for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        many, few = args.files, args.files // 10
        folders = {count: (args.folder or Path(scratch)) / str(count) for count in (few, many)}
        write_files(folders[few], few)
        chosen = write_files(folders[many], many)[:: args.peer_every]
        peer_wall_s, peer_cpu_s = (seconds * many / len(chosen) for seconds in time_peer(chosen))
        peer = "pandas and the peer" + f", scaled from {len(chosen)} files" * (len(chosen) < many)
        rows = [(peer, many, f"{peer_wall_s:.1f}", f"{peer_cpu_s:.1f}", "", "1")]
        cores = str(psutil.cpu_count() if sys.platform != "linux" else len(os.sched_getaffinity(0)))
        for count, options in ((many, ()), (many, ("--workers", "1")), (few, ("--workers", cores)), (few, ())):
            wall_s, cpu_s, megabytes = time_import(folders[count], count, *options)
            faster = f"{peer_wall_s / wall_s:.1f}" if count == many else ""
            title = f"`{' '.join(('fdcore import', *options))}`"
            rows.append((title, count, f"{wall_s:.1f}", f"{cpu_s:.1f}", f"{megabytes:.0f}", faster))
    print_table("Bulk import", ("", "Files", "Wall, s", "Processor, s", "Most memory, MB", "Times faster"), rows)


if __name__ == "__main__":
    main()
