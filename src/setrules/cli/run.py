"""`setrules run`: the pipeline, in the current folder."""

import subprocess
import sys
from pathlib import Path

from setrules.base.errors import InputError

SLURM_PROFILE = "profiles/slurm"


def workflow_folder() -> Path:
    """The folder of the Snakefile: within the package in a wheel, at the top in a checkout."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package / "bundled", package.parents[1]):
        if (folder / "Snakefile").is_file():
            return folder
    raise InputError(f"There is no Snakefile in {package}. Install setrules again.")


def run_pipeline(args: list[str]) -> int:
    """Run Snakemake with these arguments, on all cores unless they say otherwise."""
    folder = workflow_folder()
    # Snakemake takes the last value of an option, so the user's own --cores wins.
    defaults = ["--cores", "all", "--snakefile", str(folder / "Snakefile")]
    if not Path(SLURM_PROFILE).exists():
        args = [str(folder / arg) if arg == SLURM_PROFILE else arg for arg in args]
    command = [sys.executable, "-P", "-m", "snakemake", *defaults, *args]
    with subprocess.Popen(command) as snakemake:
        while True:
            try:
                return snakemake.wait()
            except KeyboardInterrupt:
                continue  # Snakemake got the same Ctrl-C, and is ending its jobs
