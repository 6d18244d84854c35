"""The published results belong to today's settings, and the manual's figures to them."""

import re

import pytest

from scripts.manual import MARK, PAGES, all_values, renewed
from scripts.publish import faults
from setrules.study.published import results
from setrules.study.published.comparison import compare_results
from setrules.study.registry import STUDIES
from setrules.study.report.page import decide_claims

RENEW = "Run `make run publish`."


@pytest.fixture(scope="module")
def published():
    return results.published_results()


def test_they_are_those_of_a_whole_default_run(published):
    declared = {name for study in STUDIES.values() for name in study.tables}
    assert set(published.tables) == {*declared, "claims"}, RENEW
    assert not faults(published), RENEW
    assert results.PACK.stat().st_size < 1_500_000


def test_todays_criteria_give_the_published_verdicts(published):
    decided = decide_claims(published.tables)
    assert list(decided["verdict"]) == list(published.tables["claims"]["verdict"]), RENEW


def test_no_page_is_stale(published):
    values = all_values(published.tables)
    for page in PAGES:
        text = page.read_text("utf-8")
        assert renewed(text, values) == text, f"{page.name} is stale. {RENEW}"


def test_marks_are_whole_and_leave_the_markdown_intact():
    for page in PAGES:
        text = page.read_text("utf-8")
        assert text.count("<!--=") == text.count("<!--/-->") == len(MARK.findall(text)), page.name
        # A comment at the start of a line would turn that line into raw HTML.
        assert not re.findall(r"^[ \-*]*<!--=\w+-->.+", text, re.MULTILINE), page.name


def test_a_changed_figure_is_put_right():
    page = "It is <!--=size-->9<!--/-->.\n<!--=table--><!--/-->\n"
    expected = "It is <!--=size-->1.25<!--/-->.\n<!--=table-->\n\n| a |\n|---|\n\n<!--/-->\n"
    assert renewed(page, {"size": "1.25", "table": "| a |\n|---|"}) == expected


def test_other_settings_or_missing_data_cannot_be_published(published):
    provenance = published.provenance | {
        "settings": published.provenance["settings"] | {"seed": 1},
        "datasets": {"usps": {"available": False}},
    }
    assert faults(results.Results(provenance, {}, ["nauc"])) == [
        "seed is not at its default",
        "usps is missing",
        "nauc.csv has changed since the report",
    ]


def test_packing_keeps_the_values_and_drops_the_mirror(published, monkeypatch, tmp_path):
    monkeypatch.setattr(results, "PACK", tmp_path / "results.zip")
    nauc = published.tables["nauc"]
    provenance = published.provenance | {
        "settings": published.provenance["settings"] | {"mirror": "/my/mirror"},
        "tables": {"nauc": {}},
    }
    ours = results.Results(provenance, {"nauc": nauc.assign(nauc=nauc["nauc"] + 1e-8)})
    results.publish(ours, [("Use", "ha.")])
    packed = results.published_results()
    assert compare_results(ours, packed).agrees
    assert packed.provenance["settings"]["mirror"] is None
    assert results.published_advice() == [["Use", "ha."]]
