"""The options of Snakemake that need care here, and of which it does not tell a Snakefile."""

import sys

from setrules.base.errors import InputError


def is_given(option: str, shortest: str) -> bool:
    """Whether the command line has this option. Snakemake accepts it cut down to `shortest`."""
    names = [argument.partition("=")[0] for argument in sys.argv[1:]]
    return any(name.startswith(shortest) and option.startswith(name) for name in names)


def asks_for_archive() -> bool:
    return is_given("--archive", shortest="--ar")


def asks_for_rule_graph() -> bool:
    return is_given("--rulegraph", shortest="--rul") or is_given("--filegraph", shortest="--fi")


def asks_to_stop_early() -> bool:
    is_until = is_given("--until", shortest="--unt") or is_given("-U", shortest="-U")
    return is_until or is_given("--omit-from", shortest="--om") or is_given("-O", shortest="-O")


def refuse_deleting_by_name() -> None:
    if is_given("--delete-all-output", shortest="--delete-a"):
        raise InputError(
            "--delete-all-output goes by names alone, so it could delete files of yours. "
            "Run the target `clean`, which deletes only what the jobs wrote."
        )
