"""The report of small runs, with blank images in place of the figures."""

import html
import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from setrules.base.errors import InputError
from setrules.base.storage import write_json
from setrules.base.tables import read_table
from setrules.base.text_table import TextTable
from setrules.curves.metrics import METRICS, Metric
from setrules.rules.registry import resolve_rule
from setrules.study.classifiers.steps import train
from setrules.study.datasets.dataset import save_dataset
from setrules.study.datasets.readers import load_embedded
from setrules.study.report.latex import latex
from setrules.study.report.opening import Opening
from setrules.study.report.page import decide_claims, exhibits_of, parts_of, render
from setrules.study.report.part import Run
from setrules.study.report.provenance import provenance
from setrules.study.report.rules import aliases, described_rules
from setrules.study.runner.kept import Kept
from setrules.study.selection.declaration import STUDY, SUMMARY_FIGURES
from setrules.study.selection.names import DISPLAY_NAMES, PROTOCOLS
from setrules.study.selection.steps import draw_summaries, evaluate, learn, tabulate
from setrules.study.settings import Settings

NAME = "=<script>R&D_$1 100%"


def run_of(folder, name, dataset, rules):
    settings = Settings(studies=["selection"], rules=rules)
    described = described_rules(settings.all_rules)
    save_dataset(folder / "d.npz", dataset)
    description = {"dataset": name, "training": 9, "testing": 9, "classes": 11, "features": 10}
    write_json(folder / "d.json", description)
    cached = [folder / f"{protocol}.npz" for protocol in PROTOCOLS]
    cell = {"dataset": name, "seed": 0}
    train.main(
        **cell,
        classifier="qb",
        **dict(zip(PROTOCOLS, cached, strict=True)),
        prepared=folder / "d.npz",
        folds=3,
        inner_folds=2,
        settings=settings.of_classifier("qb"),
    )
    measuring = settings.model_dump(include={"guarantee"}) | {"thresholds": 11, "bootstrap": 20}
    shared = cell | {"posteriors": cached, "learned": folder / "l.json", "settings": measuring}
    shared["kept"] = Kept()
    learning = [x for x in settings.all_rules if resolve_rule(**x).learns]
    learn.main(**shared, rules=learning, neighbours=[], prepared=[])
    evaluate.main(
        **shared,
        classifier="qb",
        rules=[x for x in settings.all_rules if x not in learning],
        order=rules,
        result=folder / "result.json",
        curves=folder / "curves.csv",
    )
    paths = [folder / f"{table}.csv" for table in STUDY.tables]
    files = {"results": [folder / "result.json"], "descriptions": [folder / "d.json"]}
    tabulate.main(**files, aliases=aliases(described), tables=paths)
    tables = {path.stem: read_table(path) for path in paths}
    Image.new("RGB", (4, 3)).save(folder / "blank.png")
    figures = defaultdict((folder / "blank.png").read_bytes)
    origin = provenance(settings.for_provenance(), [], [description | {"sha256": ""}], [])
    return Run(tables, figures, origin, [description], [], described)


def page_of(run):
    return render(run, opening_of(run), decide_claims(run.tables), exhibits_of(run))


def opening_of(run):
    return Opening.of(run, parts_of(run).values(), decide_claims(run.tables))


def with_own_rules(run, *names):
    return replace(run, rules={x: own | {"is_own": x in names} for x, own in run.rules.items()})


def with_settings(run, **changed):
    return replace(run, provenance=run.provenance | {"settings": run.settings | changed})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rules = ["cr", "aps", "ha", "pe", "saps", "u65"]
    return run_of(tmp_path_factory.mktemp("run"), NAME, load_embedded("vowel"), rules)


@pytest.fixture(scope="module")
def page(run):
    return page_of(run)


def test_a_run_on_one_dataset_says_that_tests_need_more(run, page):
    assert "Tests across datasets need at least two" in page
    assert exhibits_of(run)["rank_tests"][None].caption.endswith(
        "5%. A rank test needs at least two datasets."
    )
    ours = run.tables["friedman"].query("source != 'printed'")
    assert ours["p"].isna().all() and ours["note"].str.contains("two datasets").all()
    assert not re.search(r"\b(nan|None)\b", re.sub(r"<[^>]*>", " ", page))


def test_users_names_stay_text(run, page):
    assert page.count("<script") == 1 and NAME in html.unescape(page)
    source = latex("table1_datasets", exhibits_of(run)["table1_datasets"], DISPLAY_NAMES)
    assert r"=\textless{}script\textgreater{}R\&D\_\$1 100\%" in source
    assert r"\toprule" in source
    assert run.tables["nauc"]["dataset"].iloc[0] == NAME


def test_the_page_links_only_to_its_tables_and_every_image_has_a_text(page):
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    files = [link for link in links if not link.startswith(("data:", "#"))]
    assert len(files) == page.count("<table")
    assert {f"reports/{link}" for link in files} <= set(STUDY.table_files)
    assert all(f'id="{link[1:]}"' in page for link in links if link.startswith("#"))
    images = re.findall(r"<img[^>]*>", page)
    assert len(images) > 15 and all(re.search(r'alt="[^"]{20}', image) for image in images)


def test_every_table_of_results_is_also_saved_as_latex(run):
    assert set(exhibits_of(run)) == {*STUDY.exhibits, "usage"}


def test_latex_tables_have_distinct_labels_and_display_names_but_keep_a_users_own():
    table = TextTable(
        "pe_star on letter data.", ["Rule", "usps"], [["pe_star", "1"], ["my svm", "2"]]
    )
    names = DISPLAY_NAMES | {"letter data": "letter data"}
    source = latex("cells", {("a_b", "svm"): table, ("a b", "svm"): table}, names)
    assert re.findall(r"label\{(.*)\}", source) == ["tab:cells-a-b-svm", "tab:cells-a-b-svm-1"]
    for text in ("PE{*} on letter data.", "Rule & USPS", "PE{*} & 1", "my svm & 2"):
        assert text in source


def test_the_runs_rules_are_listed_with_their_references_and_a_variant_with_its_parameters(run):
    variant = {"steep": {"rule": "raps", "parameters": {"penalty": 0.5}}}
    rules = described_rules(Settings(rules=list(run.rules), custom_rules=variant).all_rules)
    terms = dict(re.findall(r"<dt>(\w+)</dt><dd>(.*)</dd>", page_of(replace(run, rules=rules))))
    assert "Ha 1997" in terms["ha"] and "Huang" in terms["saps"] and "lac" not in terms
    assert "Your own" in terms["steep"] and "penalty: 0.5" in terms["steep"]


def test_figures_are_numbered_once_and_in_order(page):
    numbers = [int(n) for n in re.findall(r"<figcaption>(?:<b>)?Figure (\d+)", page)]
    assert len(numbers) > 10 and numbers == list(range(1, len(numbers) + 1))


@pytest.mark.parametrize(
    "term", ["posteriors", "coverage", "scored rows", "out-of-fold", "exchangeable"]
)
def test_a_term_is_defined_where_it_is_first_used(page, term):
    assert page.index(f"<i>{term}</i>") + 3 == page.index(term, page.index("<body>"))


def test_a_run_on_the_users_own_data_opens_with_its_results(run):
    own = with_settings(run, custom_datasets={NAME: {}})
    header = html.unescape(page_of(own).split("<header>")[1].split("other findings")[0])
    accuracy = f"{100 * run.tables['classifiers']['accuracy'].item():.1f}%"
    assert f"Your dataset {NAME}" in header and accuracy in header
    assert header.index("Your dataset") < header.index("Use the rule")
    assert "not testable" not in header
    text = opening_of(own).as_text()
    assert text.startswith(f"- Your dataset {NAME}: ") and "Claims of" not in text


def test_own_rules_lead_only_if_they_are_half_of_the_rules(run):
    few = opening_of(with_own_rules(run, "saps", "u65"))
    assert not few.own_first and "Claims of Le Capitaine 2014" in few.as_text()
    areas = run.tables["nauc"].query("protocol == 'heldout'").set_index("rule")["nauc"]
    assert f"is {100 * areas['saps']:.2f}%" in dict(few.own)["Your rule saps"]
    assert "It has no area" in dict(few.own)["Your rule u65"]
    assert opening_of(with_own_rules(run, "saps", "u65", "pe")).own_first


def test_a_damaged_figure_is_named(run):
    with pytest.raises(InputError, match=r"figures/.*png is damaged"):
        page_of(replace(run, figures=defaultdict(bytes)))


def test_two_names_for_one_rule_are_ranked_once(run):
    assert {"aps", "cr"} <= set(run.tables["nauc"]["rule"])
    ranked = run.tables["ranks"].query("source == 'extended'")["rule"]
    assert set(ranked) == {"cr", "ha", "pe", "saps"}


def test_a_second_name_is_dropped_only_beside_the_first():
    for rules, expected in ((["aps", "cr", "ha"], ["aps"]), (["aps", "ha"], [])):
        assert aliases(described_rules(Settings(rules=rules).all_rules)) == expected


def test_the_page_describes_each_rule_from_its_definition(page):
    saps = resolve_rule("saps")
    assert saps.summary in page and saps.reference in page and "Another name for cr" in page


def test_a_new_metric_gets_a_column(run, monkeypatch):
    monkeypatch.setitem(METRICS, "pairs", Metric(len, "pairs of classes", is_share=True))
    tables = {**run.tables, "set_quality": run.tables["set_quality"].assign(pairs=0.125)}
    table = exhibits_of(replace(run, tables=tables))["set_quality"][None]
    assert table.rows[0][table.headings.index("pairs of classes")] == "12.5"


@pytest.mark.parametrize("rules", [["ha", "lc", "pe"], ["u65"]])
def test_a_classifier_without_errors_has_no_areas_and_says_so(tmp_path, rules):
    vowel = load_embedded("vowel")
    separable = replace(vowel, features=vowel.features + 100 * np.c_[vowel.labels])
    run = run_of(tmp_path, "easy", separable, rules)
    assert run.tables["nauc"]["nauc"].isna().all()
    page = page_of(run)
    assert ("the areas are undefined" in page) == ("ha" in rules)
    assert "Use the rule" not in page
    figures = [tmp_path / path.rpartition("/")[2] for path in SUMMARY_FIGURES]
    draw_summaries.main(
        tables=list(tmp_path.glob("*.csv")), aliases=[], figures=figures, kept=Kept()
    )
    assert all(path.exists() for path in figures)
