"""Snakemake's options that would lose a file or mislead here, and that a Snakefile is not told."""

import sys

from setrules.base.errors import InputError


def is_given(option: str, shortest: str) -> bool:
    """Whether the command line has this option. Snakemake accepts it cut down to `shortest`."""
    names = [argument.partition("=")[0] for argument in sys.argv[1:]]
    return any(name.startswith(shortest) and option.startswith(name) for name in names)


def refuse_deleting_by_name() -> None:
    if is_given("--delete-all-output", shortest="--delete-a"):
        raise InputError(
            "--delete-all-output goes by names alone, so it could delete files of yours. "
            "Run the target `clean`, which deletes only what the jobs wrote."
        )
