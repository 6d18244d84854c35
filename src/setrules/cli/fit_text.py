"""What `setrules fit` and `setrules refit` print."""

from setrules.cli.console import print_json, say, show
from setrules.cli.rule_tables import outcome_table
from setrules.fitting.fitted import FittedRule
from setrules.user_files.posteriors import PosteriorFile

_IN_JSON = ("classes", "parameters", "threshold", "goal", "guarantee", "expected", "recalibration")


def print_fit(fitted: FittedRule, found: PosteriorFile, as_json: bool) -> None:
    """Describe a rule that was fitted on the rows of this file."""
    accuracy = _accuracy(found)
    if as_json:
        described = {name: getattr(fitted, name) for name in _IN_JSON}
        print_json({"rule": fitted.name, **described, "accuracy": accuracy})
    else:
        _describe(fitted, n_rows=len(found.values), accuracy=accuracy)


def _accuracy(found: PosteriorFile) -> float:
    """How often the model's likeliest class is the label, among the rows that have a class."""
    assert found.labels is not None
    is_right = found.probabilities.argmax(axis=1) == found.labels
    return float(is_right[found.labels < len(found.classes)].mean())


def _describe(fitted: FittedRule, n_rows: int, accuracy: float) -> None:
    say(f"{n_rows:,} rows, {len(fitted.classes):,} classes, accuracy {accuracy:.1%}.")
    caption = _what_to_expect(fitted, n_rows)
    if fitted.actions:
        say(f"Rule: {fitted.name}")
        say("\n".join(f"  {step}" for step in fitted.steps))
        show(outcome_table(fitted.expected, caption))
    else:
        _say_the_cut(fitted, n_rows)
        say(f"\n{caption}")
        _say_the_figures(fitted)
    say(f"\n{fitted.guarantee}")


def _say_the_cut(fitted: FittedRule, n_rows: int) -> None:
    settings = [f"Rule: {fitted.name}"]
    threshold = fitted.threshold
    if isinstance(threshold, float):
        settings.append(f"threshold {threshold:.6g}")
    elif threshold is not None:
        units = {"per_class": "class", "class_mix": "class", "by": "subgroup"}
        used = dict.fromkeys(unit for key, unit in units.items() if key in fitted.goal)
        settings.append(f"one threshold per {' and '.join(used)}")
    for name, value in fitted.parameters.items():
        settings.append(f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}")
    say(", ".join(settings))
    if fitted.recalibration:
        say(f"Recalibration: {fitted.recalibration}")
    if not isinstance(threshold, float):
        return
    if threshold == float("inf") and "coverage" in fitted.goal:
        say("The likeliest class alone covers at least as much as you asked for.")
    elif fitted.is_random:
        say("A row's set also rests on a random draw, which is the same each time for that row.")
    elif fitted.expected["rows"] == n_rows and _is_only_a_threshold(fitted):
        _say_how_to_repeat(threshold, fitted)


def _is_only_a_threshold(fitted: FittedRule) -> bool:
    """A fit with --threshold would not repeat a map, class weights or what was cross-fitted."""
    has_map = fitted.recalibration not in (None, "none")
    return not (has_map or "cross_fit" in fitted.goal or "class_mix" in fitted.goal)


def _say_how_to_repeat(threshold: float, fitted: FittedRule) -> None:
    """The threshold was printed rounded, which would move the scores that tie with it."""
    if "coverage" in fitted.goal or "best_tradeoff" in fitted.goal:
        say(f"Ties at the threshold are kept. --threshold {threshold!r} repeats these sets.")
    elif "mean_size" in fitted.goal and float(f"{threshold:.6g}") != threshold:
        say(f"--threshold {threshold!r} repeats these sets.")


def _what_to_expect(fitted: FittedRule, n_rows: int) -> str:
    expected = fitted.expected
    source = f"{expected['rows']:,} rows"
    if "groups" in expected:
        source += f" in {expected['groups']:,} groups"
    if expected["rows"] < n_rows:
        source += f", apart from the {n_rows - expected['rows']:,} from which the rule learned"
    if "best_tradeoff" in fitted.goal:
        source += ", each at the best trade-off of other rows"
    return f"What to expect (from {source}):"


def _say_the_figures(fitted: FittedRule) -> None:
    expected = fitted.expected
    if "cost" in expected:
        say(f"  cost a row   {expected['cost']:6.4g}  (on rows that the rule did not learn from)")
    low, high = expected["coverage_interval"]
    say(f"  coverage     {expected['coverage']:6.1%}  (95% interval {low:.1%} to {high:.1%})")
    low, high = expected["mean_size_interval"]
    say(f"  mean size    {expected['mean_size']:6.2f}  (95% interval {low:.2f} to {high:.2f})")
    wrong = f"  ({expected['single_error']:.1%} of them wrong)" if expected["single"] else ""
    say(f"  single sets  {expected['single']:6.1%}{wrong}")
    hint = "  (--keep-top avoids them)" if expected["empty"] else ""
    say(f"  empty sets   {expected['empty']:6.1%}{hint}")
    if "rejection" in fitted.goal:
        say(f"  rejections   {expected['rejection']:6.1%}")
    say(f"  worst class  {expected['worst_class_coverage']:6.1%}  covered")
    subgroups = expected.get("subgroups")
    if subgroups:
        name, worst = min(subgroups.items(), key=lambda item: item[1]["coverage"])
        covered = f"{worst['coverage']:.1%} of {worst['rows']:,} rows covered"
        say(f"  worst subgroup, {name!r}: {covered}")
