"""Snakemake's command line, in a process forked from one that has imported it already.

That halves the cost of a run. `Project.run` in conftest.py passes the global `request`.
"""

import os
import sys

from snakemake.cli import main


def run(arguments, folder, environment, terminal):
    os.chdir(folder)
    os.environ.update(environment)
    sys.path.insert(0, environment["PYTHONPATH"])
    with terminal.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.argv[1:] = arguments
    main()


run(*globals()["request"])
