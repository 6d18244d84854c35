"""`python -m benchmarks [CASE ...]`: ours beside a peer, in CPU seconds on one thread."""

import argparse
import importlib
import os
from pathlib import Path

CASES = (
    "curves",
    "fitting",
    "solver",
    "reading",
    "serving",
    "comparing",
    "scaling",
    "models",
    "diagram",
    "equivalence",
    "svm",
    "posteriors",
    "pipeline",
)
COLUMNS = {
    "case": "{}",
    "peer": "{}",
    "ours_seconds": "{:.4g}",
    "peer_seconds": "{:.4g}",
    "ratio": "{:.3g}x",
    "target": "{}",
    "peak_mb": "{:.0f}",
    "agreement": "{}",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    parser.add_argument("--mnist", type=Path, default=Path("data/prepared/mnist.npz"))
    options = parser.parse_args()
    chosen = set(options.cases or CASES)
    if unknown := chosen - set(CASES):
        parser.error(f"unknown case {unknown.pop()!r}; choose from {', '.join(CASES)}")
    if "pipeline" in chosen:  # its unit of cost is measured there
        chosen.add("svm")
    for library in ("OMP", "OPENBLAS", "MKL"):  # before NumPy is imported
        os.environ[f"{library}_NUM_THREADS"] = "1"

    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    arguments = {"models": [options.mnist], "svm": [options.mnist]}
    for case in (case for case in CASES if case in chosen):
        rows = importlib.import_module(f"benchmarks.{case}").run(*arguments.get(case, []))
        if case == "svm":
            arguments["pipeline"] = [rows[0]["peer_seconds"]]
        for row in rows:
            cells = (form.format(row[key]) if key in row else "" for key, form in COLUMNS.items())
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
