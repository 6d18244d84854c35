"""`python -m scripts.publish [FOLDER]`: publish the default run in a folder, by default this one.

It renews the packed tables, and from them the figures and pictures of the README and the manual.
"""

import shutil
import sys
from pathlib import Path

from scripts.manual import CHECKOUT, PAGES, all_values, renewed
from setrules.base.errors import InputError
from setrules.base.wording import listed
from setrules.study.published.results import (
    Advice,
    Results,
    publish,
    published_results,
    read_results,
)
from setrules.study.report.page import PARTS
from setrules.study.report.part import Run
from setrules.study.report.rules import described_rules
from setrules.study.settings import Settings

# Each picture in docs/figures, and its place in a run's figures/.
PICTURES = {
    "coverage.png": "coverage/mnist/mlp.png",
    "leaderboard.png": "benchmark/leaderboard.png",
    "overview.png": "benchmark/overview.png",
    "ranks.png": "ranks/extended/dataset_means.png",
    "stages.png": "selection/stages.png",
}
_FETCHING = ("mirror", "offline", "strict")


def faults(results: Results) -> list[str]:
    """What keeps these results from being those of a whole default run."""
    settings = results.provenance["settings"]
    datasets = results.provenance["datasets"]
    defaults = Settings().model_dump(mode="json", exclude=set(_FETCHING))
    return [
        *(f"{key} is not at its default" for key in defaults if settings.get(key) != defaults[key]),
        *(f"{name} is missing" for name, origin in datasets.items() if not origin["available"]),
        *(f"{name}.csv has changed since the report" for name in results.changed),
    ]


def _advice(results: Results) -> Advice:
    rules = described_rules(Settings().all_rules)
    run = Run(results.tables, {}, results.provenance, [], [], rules)
    return next(filter(None, (list(part.advice(run)) for part in PARTS.values())))


def main(folder: Path) -> None:
    results = read_results(folder)
    if found := faults(results):
        raise InputError(f"Only a whole default run can be published, but {listed(found)}.")
    publish(results, _advice(results))
    for name, source in PICTURES.items():
        shutil.copyfile(folder / "figures" / source, CHECKOUT / "docs/figures" / name)
    values = all_values(published_results().tables)
    for page in PAGES:
        page.write_text(renewed(page.read_text("utf-8"), values), "utf-8")
    print("Published. Read `git diff --word-diff '*.md'`: the words must still fit the figures.")


if __name__ == "__main__":
    try:
        main(Path(*sys.argv[1:2]))
    except InputError as error:
        sys.exit(f"Error: {error}")
