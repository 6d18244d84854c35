# What the rules share. docs/pipeline.md explains how a rule is written.

import sys

from setrules.study.runner.captions import all_captioned, captioned, pdfs, table_paths, texts
from setrules.study.runner.fingerprint import PACKAGE
from setrules.study.runner.recipes import files, step
from setrules.study.report import captions

PYTHON = sys.executable

# BLAS gives other bytes on two threads than on one, so it stays at one whatever --set-threads says.
# The MALLOC settings let glibc reuse NumPy's temporary arrays instead of asking the kernel again.
RUN_STEP = (
    "export {{OMP,OPENBLAS,MKL}}_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 "
    "MALLOC_TOP_PAD_=67108864 MALLOC_MMAP_THRESHOLD_=33554432; "
    "{PYTHON:q} -P -m setrules.study.runner {log:q} {params:q} || "
    "{PYTHON:q} -P -m setrules.study.runner.killed $? {log:q}"
)


wildcard_constraints:
    dataset="[^/]+",
    classifier="[^/]+",
    protocol="paper|heldout",
    draw=r"\d+",
