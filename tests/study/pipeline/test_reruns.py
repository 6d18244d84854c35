import os
import shutil

import pytest

CELLS = [f"{dataset}/{classifier}" for dataset in ("vowel", "blobs") for classifier in ("lb", "nb")]
UP_TO_TRAINING = {"fetch", "prepare", "train", "neighbours"}
SIMULATION = {"simulate", "simulate_bagging", "simulation_tables", "simulation_figures"}


def of_step(run, step):
    return {job.partition("/")[2] for job in run.jobs if job.startswith(f"{step}/")}


def only_draws(run):
    return all(
        "draw" in step or "figure" in step or step in ("illustrate", "report") for step in run.steps
    )


def test_a_second_run_does_nothing_but_name_the_missing_dataset(project):
    run = project.run()
    assert "Nothing to be done" in run.output
    assert "Missing datasets, left out: usps" in run.output
    assert "To add usps" in run.output


def test_dates_comments_and_docstrings_rerun_nothing(project):
    for path in project.package.rglob("*.py"):
        path.write_text(f'"""Other words."""\n# A comment.\n{path.read_text("utf-8")}', "utf-8")
    project.edit("base/storage.py", "Write an .npz without", "Save an .npz without")
    for path in sorted(project.root.rglob("*"), reverse=True):
        os.utime(path)
    assert not project.plan().jobs


def test_a_checkout_away_and_back_reruns_nothing(project):
    module = project.package / "base/storage.py"
    original = module.read_bytes()
    project.append("base/storage.py")
    assert "train" in project.plan().steps
    module.write_bytes(original)
    assert not project.plan().jobs


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.configure(thresholds=21),
        lambda project: project.configure(rules=["ha", "entropy", "pe", "pe_star", "local"]),
        lambda project: project.append("rules/builtin/papers.py"),
    ],
    ids=["grid", "list", "code"],
)
def test_a_change_to_the_rules_reruns_evaluation_onwards(project, change):
    change(project)
    run = project.plan()
    assert of_step(run, "evaluate") == set(CELLS)
    assert {"tabulate", "report"} <= run.steps
    assert not run.steps & (UP_TO_TRAINING | SIMULATION)


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.configure(classifier_settings={"nb": {"calibration": "sigmoid"}}),
        lambda project: project.append("study/classifiers/builtin/nb.py"),
    ],
    ids=["settings", "code"],
)
def test_a_change_to_one_classifier_reruns_its_jobs_and_what_follows(project, change):
    change(project)
    run = project.plan()
    assert of_step(run, "train") == of_step(run, "evaluate") == {"vowel/nb", "blobs/nb"}
    assert "report" in run.steps
    assert not run.steps & ({"fetch", "prepare", "neighbours"} | SIMULATION)


def test_new_definitions_and_other_sources_rerun_only_the_report(project):
    project.publish("more_blobs")
    project.edit("study/datasets/catalogue.toml", "Slate.", "D. Slate.")
    models = project.package / "study/classifiers/builtin"
    shutil.copy(models / "nb.py", models / "new.py")
    project.append("study/classifiers/builtin/svm.py")
    project.append("study/datasets/download.py")
    project.configure(mirror="elsewhere")
    assert project.plan().steps == {"report"}
    project.configure(offline=False, datasets=["vowel", "blobs"])
    assert not project.plan("posteriors").jobs


def test_another_order_of_the_datasets_reruns_the_tables(project):
    project.configure(datasets=["blobs", "vowel", "usps"])
    assert project.plan("tables").jobs == {"tabulate", "constraint_tables"}


def test_deleted_results_are_made_again(project):
    for name in ("figures/paper2/figure1_partition.pdf", "reports/tables/constraints.csv"):
        (project.folder / name).unlink()
    assert project.plan().jobs == {"simulation_figures", "constraint_tables", "report"}


def test_a_new_dataset_runs_its_own_jobs_and_changes_no_other_number(project, base):
    project.configure(datasets=["vehicle", "vowel", "blobs", "usps"])
    run = project.run("tables")
    assert {job for job in run.jobs if "vehicle" not in job} == {"tabulate", "constraint_tables"}
    assert of_step(run, "train") == {"vehicle/lb", "vehicle/nb"}
    for table in ("nauc.csv", "constraints_cells.csv"):
        before, after = (p.read(f"reports/tables/{table}").splitlines() for p in (base, project))
        assert [row for row in after if "vehicle" not in row] == before != after


def test_fetching_again_from_another_source_reruns_no_training(project, server):
    raw = project.folder / "data/raw/blobs/blobs.dat"
    good = raw.read_bytes()
    raw.write_bytes(good[:50])
    project.configure(mirror=server.url)
    run = project.run("posteriors")
    assert run.jobs == {"fetch/blobs"}
    assert "It is kept as blobs.dat.changed-1" in run.output
    assert raw.read_bytes() == good


def test_plot_code_reruns_only_figures_and_the_report(project):
    project.append("plots/style.py")
    run = project.plan()
    assert {"illustrate", "simulation_figures", "constraint_figures", "report"} <= run.steps
    assert only_draws(run), run.steps


def test_a_template_reruns_only_the_report(project):
    template = next((project.package / "study/report/templates").glob("*.html*"))
    project.append(template, "<p>More.</p>")
    assert project.plan().steps == {"report"}


def test_a_simulation_setting_reruns_the_simulation_and_the_report(project):
    project.configure(simulation=project.settings["simulation"] | {"grid": 18})
    assert project.plan().steps == SIMULATION | {"report"}


def test_more_draws_keep_those_that_are_made(project):
    project.configure(simulation=project.settings["simulation"] | {"draws": 3})
    assert project.plan().jobs == {
        "simulate/2",
        "simulation_tables",
        "simulation_figures",
        "report",
    }


def test_a_new_library_version_reruns_the_steps_that_use_it(project):
    metadata = project.package.parent / "matplotlib-99.dist-info/METADATA"
    metadata.parent.mkdir()
    metadata.write_text("Metadata-Version: 2.1\nName: matplotlib\nVersion: 99\n")
    run = project.plan()
    assert {"illustrate", "simulation_figures", "constraint_figures"} <= run.steps
    assert not run.steps & (UP_TO_TRAINING | {"simulate", "evaluate", "constrain"})


def test_changes_are_seen_without_snakemakes_own_records(project):
    shutil.rmtree(project.folder / ".snakemake")
    project.append("study/classifiers/builtin/nb.py")
    project.configure(simulation=project.settings["simulation"] | {"holdout_replicates": 4})
    run = project.plan()
    assert of_step(run, "train") == {"vowel/nb", "blobs/nb"}
    assert of_step(run, "simulate_bagging") == {"holdout"}
    assert not run.steps & {"fetch", "prepare", "simulate"}


def test_fewer_inputs_are_seen_without_snakemakes_own_records(project):
    for folder in (".snakemake", "mirror", "data/raw/blobs"):
        shutil.rmtree(project.folder / folder)
    project.configure(simulation=project.settings["simulation"] | {"draws": 1})
    run = project.run("tables")
    assert {"simulation_tables", "tabulate", "constraint_tables"} <= run.steps
    assert "blobs" not in project.read("reports/tables/constraints_cells.csv")


def test_the_number_of_folds_matters_only_without_a_test_part(project):
    project.configure(folds=3)
    assert {job.split("/")[1] for job in project.plan("posteriors").jobs} == {"blobs"}


def test_going_back_to_earlier_settings_is_seen_without_snakemakes_own_records(project):
    target = "data/simulation/bagging/cv.npz"
    assert project.run(target, "--config", "seed=1").jobs == {"simulate_bagging/cv"}
    shutil.rmtree(project.folder / ".snakemake")
    assert project.plan(target).jobs == {"simulate_bagging/cv"}


def test_tables_are_the_same_on_one_core_in_another_folder_from_another_source(fresh, base, server):
    fresh.configure(mirror=server.url)
    fresh.run("tables", "--cores", "1")
    tables = fresh.tables()
    assert {"nauc.csv", "friedman.csv", "simulation.csv", "constraints.csv"} <= tables.keys()
    assert [name for name, content in tables.items() if content != base.tables()[name]] == []


NOTING_RULE = """
def rule(p):
    with open("applied.txt", "a") as file:
        print(__name__, file=file)
    return p[:, 1:] ** 2
"""


def test_only_a_new_or_edited_rule_is_applied_unless_the_run_is_forced(project):
    targets = ["data/results/blobs/nb.json", "data/benchmark/trials/blobs.json"]

    def applied(*arguments):
        (project.folder / "applied.txt").write_text("")
        project.run(*targets, *arguments)
        return set(project.read("applied.txt").split())

    for name in ("old", "edited", "new"):
        (project.folder / f"{name}.py").write_text(NOTING_RULE)
    project.configure(
        classifiers=["nb"],
        rules=["old.rule", "edited.rule"],
        benchmark={"repeats": 1, "more_rules": []},
    )
    assert applied() == {"old", "edited"}
    (project.folder / "edited.py").write_text(NOTING_RULE.replace("p[:, 1:]", "p[:, :-1]"))
    project.configure(rules=["new.rule", "old.rule", "edited.rule"])
    assert applied() == {"new", "edited"}
    from_parts = list(map(project.read, targets))
    assert applied("--forcerun", "train") == {"old", "edited", "new"}
    assert "Reused" not in project.read("logs/evaluate/blobs/nb.log")
    assert "Reused" not in project.read("logs/compete/blobs.log")
    assert list(map(project.read, targets)) == from_parts
