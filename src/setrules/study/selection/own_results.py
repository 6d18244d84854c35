"""What a user's own datasets, classifiers and rules gave on held-out rows, in sentences."""

from collections.abc import Iterator

from setrules.base.tables import where
from setrules.base.wording import counted, number, percent, with_interval
from setrules.study.report.part import Run
from setrules.study.report.rules import aliases
from setrules.study.report.verdicts import Tables
from setrules.study.selection.leads import tested_lead
from setrules.study.selection.names import QUALITY_SIZE
from setrules.study.selection.views import by_cell, without_aliases


def own_findings(run: Run) -> Iterator[tuple[str, str]]:
    tables = without_aliases(run.tables, aliases(run.rules))
    for kind, describe in (("dataset", _dataset), ("classifier", _classifier), ("rule", _rule)):
        for name in run.own(kind):
            yield f"Your {kind} {name}", describe(tables, name)


def _rule(tables: Tables, rule: str) -> str:
    heldout = where(tables["nauc"], protocol="heldout")
    areas = by_cell(heldout, "nauc", heldout["rule"].unique())
    if rule not in areas or areas.empty:
        own = where(tables["set_quality"], rule=rule).mean(numeric_only=True)
        return (
            f"It has no area. Its sets cover {percent(own.get('coverage'))}% of rows at a mean "
            f"size of {number(own.get('mean_size'))}."
        )
    means = areas.mean()
    text = (
        f"Its mean area over {counted(len(areas), 'cell')} is {percent(means[rule], 2)}%, which "
        f"is place {sum(means > means[rule] + 1e-12) + 1} of {counted(len(means), 'rule')}."
    )
    if "ha" in areas:
        leads = (areas[rule] - areas["ha"]).round(12)
        text += (
            f" Against ha that is {tested_lead(leads)} points: better in {sum(leads > 0)} of the "
            f"cells, and worse in {sum(leads < 0)}."
        )
    return text


def _dataset(tables: Tables, dataset: str) -> str:
    """The most accurate classifier, and the rule with the largest area on its posteriors."""
    classifiers = where(tables["classifiers"], dataset=dataset)
    best = classifiers.loc[classifiers["accuracy"].idxmax()]
    who = (
        f"The most accurate classifier, {best['classifier']},"
        if len(classifiers) > 1
        else "The top class"
    )
    text = f"{who} is right on {percent(best['accuracy'])}% of held-out rows."
    cell = {"protocol": "heldout", "dataset": dataset, "classifier": best["classifier"]}
    areas = where(tables["nauc"], **cell).set_index("rule")["nauc"].dropna()
    if areas.empty:
        return text
    rule = areas.idxmax()
    text += f" The rule with the largest area is {rule}, with {percent(areas[rule], 2)}%"
    if rule != "ha" and "ha" in areas:
        gap = where(tables["intervals"], **cell, area="nauc", rule=rule).iloc[0]
        ends = gap["difference_from_ha"], gap["difference_low"], gap["difference_high"]
        text += f"; its lead over ha in points, with a 95% interval, is {with_interval(*ends, 2)}"
    return f"{text}. {_sets(tables, rule, **cell)}"


def _classifier(tables: Tables, classifier: str) -> str:
    accuracies = where(tables["classifiers"], classifier=classifier)["accuracy"]
    if accuracies.empty:
        return "It has no dataset with features to learn from."
    text = (
        f"It is right on {percent(accuracies.mean())}% of held-out rows, averaged over "
        f"{counted(len(accuracies), 'dataset')}."
    )
    return f"{text} {_sets(tables, 'ha', protocol='heldout', classifier=classifier)}".strip()


def _sets(tables: Tables, rule: str, **cells: str) -> str:
    points = where(tables["operating_points"], rule=rule, **cells)
    if points.empty:
        return ""
    coverage = points[f"coverage_at_{QUALITY_SIZE:g}"].mean()
    return (
        f"With {rule}, sets of mean size {QUALITY_SIZE:g} cover {percent(coverage)}%, and 95% "
        f"coverage takes a mean size of {number(points['size_at_95'].mean())}."
    )
