"""Rerun every paper's experiment, then the field tests. Options such as --full go to each."""

import subprocess
import sys

PARTS = (
    "learning_resconv",
    "papers.lsvae",
    "papers.kself",
    "papers.snn_svm",
    "papers.lion_transformer",
    "papers.field",
)

for part in PARTS:
    print(f"\n## {part}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{part}", *sys.argv[1:]], check=True)
