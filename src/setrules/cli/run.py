"""`setrules run`: the pipeline, in the current folder."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from setrules.base.errors import InputError

SLURM_PROFILE = "profiles/slurm"


def run() -> None:
    """Run the pipeline in this folder. All arguments go to Snakemake."""
    run_pipeline([])


def run_pipeline(args: list[str]) -> NoReturn:
    """Put Snakemake in this process's place, so that signals reach it."""
    package = Path(__file__).resolve().parents[1]
    # The workflow is within the package in a wheel, and at the top in a checkout.
    folder = package / "bundled" if (package / "bundled").exists() else package.parents[1]
    if not (folder / "Snakefile").is_file():
        raise InputError(f"There is no Snakefile in {package}. Install setrules again.")
    # Snakemake takes the last value of an option, so the user's own --cores wins.
    defaults = ["--cores", "all", "--snakefile", str(folder / "Snakefile")]
    if not Path(SLURM_PROFILE).exists():
        args = [str(folder / arg) if arg == SLURM_PROFILE else arg for arg in args]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "setrules.study", *defaults, *args])
