"""The shell commands of the workflow's rules."""

import json
import os
import sys
from typing import Any

# Snakemake reruns a job whose command has changed, so the command must not hold Python's path.
os.environ["SETRULES_PYTHON"] = sys.executable
_RUNNER = '"$SETRULES_PYTHON" -P -m setrules.study.runner'

_VARIABLES = (
    # BLAS gives other bytes on two threads than on one, whatever --set-threads allows.
    "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 "
    # These let glibc reuse NumPy's temporary arrays instead of asking the kernel again.
    "MALLOC_TOP_PAD_=67108864 MALLOC_MMAP_THRESHOLD_=33554432"
)

RUN_STEP = (
    "trap '' INT; "  # on Ctrl-C the main process ends the jobs
    f"export {_VARIABLES}; "
    # A pipe, because Linux limits an argument to 128 KiB, which a few thousand paths exceed.
    f"printf %s {{params:q}} | {_RUNNER} {{log:q}} || {_RUNNER}.faults $? {{log:q}}"
)

CLEAN = f"{_RUNNER}.clean 2>&1 | tee {{log:q}} >&2"


def files(wildcards: Any, input: Any, output: Any) -> str:
    """The params function that tells the runner a job's named inputs and outputs."""
    return json.dumps({"inputs": dict(input.items()), "outputs": dict(output.items())})
