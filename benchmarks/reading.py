"""Reading speed against pandas, and time and memory at 1 and 10 times the usual size.

python -m benchmarks.reading [speed] [growth] [long]
"""

import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import print_table
from fdcore.readers import read

USUAL_ROWS = 256_000  # ten seconds at 25.6 kHz
# A fresh process, so that the peak is this file's alone. Linux only.
MEASURE = """
import re, sys, time
from pathlib import Path
from fdcore.readers import read
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
read(Path(sys.argv[1]))
before, start = peak(), time.process_time()
read(Path(sys.argv[2]))
print(time.process_time() - start, peak() - before)
"""


def noise(rows: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((rows, 4), np.float32) / 4


def write_text(path: Path, rows: int, *, delimiter: str = ",", number: str = "%.6f", named: bool = True) -> None:
    block, text = min(rows, 4000) if rows % 4000 == 0 else rows, io.BytesIO()
    np.savetxt(text, noise(block), number, delimiter)
    with path.open("wb") as file:
        file.write(b"a,b,c,d\n" * named)
        file.writelines([text.getvalue()] * (rows // block))


def write(path: Path, rows: int) -> None:
    import nptdms
    import scipy.io
    import soundfile

    if path.suffix == ".csv":
        return write_text(path, rows)
    frame = pd.DataFrame(noise(rows), columns=list("abcd"))
    arrays = {name: frame[name].to_numpy() for name in frame}
    if path.suffix == ".tdms":
        with nptdms.TdmsWriter(path) as writer:
            return writer.write_segment([nptdms.ChannelObject("run", name, array) for name, array in arrays.items()])
    writers: dict[str, Callable[[], None]] = {
        ".wav": lambda: soundfile.write(path, frame.to_numpy(), 25_600, "PCM_24"),
        ".mat": lambda: scipy.io.savemat(path, arrays),
        ".npz": lambda: np.savez(path, **arrays),
        ".parquet": lambda: frame.to_parquet(path),
        ".xlsx": lambda: frame.to_excel(path, index=False),
    }
    return writers[path.suffix]()


def compare(name: str, path: Path, repeats: int, **options: object) -> list[str]:
    """The best of interleaved runs, by the clock and in processor time, which other programs disturb less."""
    times = np.empty((repeats, 2, 2))
    for run in times:
        for at, call in enumerate((lambda: read(path), lambda: pd.read_csv(path, dtype="float64", **options))):
            start = time.perf_counter(), time.process_time()
            call()
            run[at] = time.perf_counter() - start[0], time.process_time() - start[1]
    ours, theirs = 1e3 * times.min(axis=0)
    return [name, f"{ours[0]:.1f}", f"{theirs[0]:.1f}", *(f"{ratio:.2f}" for ratio in ours / theirs)]


def speed(folder: Path) -> Iterator[list[str]]:
    write_text(folder / "large.csv", 1_000_000)
    yield compare("1,000,000 x 4, commas", folder / "large.csv", 15)
    write_text(folder / "small.txt", 20_480, delimiter="\t", number="%.3f", named=False)
    yield compare("20,480 x 4, tabs", folder / "small.txt", 200, sep="\t", header=None)


def cost(folder: Path, suffix: str, rows: int) -> list[str]:
    warm_up, path = folder / f"warm{suffix}", folder / f"measured{suffix}"
    write(warm_up, 1000)
    write(path, rows)
    result = subprocess.run([sys.executable, "-c", MEASURE, warm_up, path], capture_output=True, text=True, check=True)
    seconds, megabytes = map(float, result.stdout.split())
    return [suffix, f"{rows:,}", f"{path.stat().st_size / 1e6:,.0f}", f"{seconds:.3f}", f"{megabytes:,.0f}"]


def main(parts: list[str]) -> None:
    costs = ["Format", "Rows of 4 channels", "File, MB", "Processor, s", "Added memory, MB"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "speed" in parts:
            print_table("Text", ["File", "fdcore, ms", "pandas, ms", "Ratio", "In processor time"], speed(folder))
        if "growth" in parts:
            sizes = dict.fromkeys((".csv", ".wav", ".mat", ".npz", ".parquet", ".tdms"), USUAL_ROWS) | {".xlsx": 10_000}
            rows = (cost(folder, suffix, usual * times) for suffix, usual in sizes.items() for times in (1, 10))
            print_table("Growth", costs, rows)
        if "long" in parts:
            print_table("Ten minutes at 51.2 kHz", costs, [cost(folder, ".csv", 600 * 51_200)])


if __name__ == "__main__":
    main(sys.argv[1:] or ["speed", "growth", "long"])
