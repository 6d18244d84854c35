"""What the names in a table of scores say: of datasets, methods, runs, levels or losses."""

import re


def _named(words: str) -> re.Pattern[str]:
    return re.compile(rf"({words})s?([ _.]?(name|id|no|nr|number|idx|index))?", re.I)


_RUNS = "fold|cv|run|seed|rep|repeat|repetition|replicate|trial|resample"
_LEVELS = (
    "split|iter|iteration|epoch|step|level|alpha|coverage|confidence|threshold|noise|severity"
    "|budget|shot|fraction|ratio|rate|size|lambda|epsilon|eps|horizon"
)

# These match a whole name.
SUMMARY = re.compile(r"((mean|average|avg\.?)([ _]?(rank|score)s?)?|median|total|sum):?", re.I)
DATASET = _named("data[ _]?(set)?")
HEADING = _named("data[ _]?(set)?|name|task|problem|benchmark|")
METHOD = _named("method|model|classifier|clf|algorithm|algo|rule|estimator|learner|system")
VARIANT = _named("pretrained|pretraining|backbone|arch|architecture|checkpoint|weight|variant")
METRIC = _named("metric|measure|scoring")
RUN = _named(rf"cv[ _]?fold|{_RUNS}|random_state")

_RUN_OR_LEVEL = re.compile(rf"({_RUNS}|{_LEVELS})s?|n|k")
_NUMBERED = re.compile(rf"\b({_RUNS}|{_LEVELS}) \d|\d ?shots?\b")
_ERRORS = (
    "err|errors?|loss|losses|logloss|nll|rmse|rmsle|nrmse|mse|mae|mape|smape|mase|ece|mce|brier"
    "|crps|wer|cer|eer|fid|fpr|fnr|perplexity|ppl|regret|misclassification"
)
_COSTS = "time|runtime|latency|seconds|secs?|ms|memory|costs?|risk|size|width|inefficiency|rank"
# Each matches one word of a name. They only ever lead to a refusal, which an option overrides.
NO_SCORES = {
    "a deviation": "std|sd|stdev|stddev|stderr|sem|se|ci|var|variance|deviation",
    "a metric": f"{_ERRORS}|acc|accuracy|f1|auc|auroc|precision|recall|mcc|kappa|r2|coverage"
    "|time|runtime|latency|seconds|memory|train|training|test|val|macro|micro|pvalue|value",
    "a count": "#|n|num|size|count|rows|samples|instances|examples|features|attributes|classes"
    "|params|parameters|[gmt]?flops|[gm]?macs|epochs|year",
    "a run": "fold|seed|split|iter|iteration|run|trial|repeat",
    "a summary": "mean|average|avg|median|total|sum|overall|rank",
}


def words_of(name: str) -> list[str]:
    """The words and numbers of a name, in lower case: `testRMSE_2` has test, rmse and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.findall(r"f1|r2|[^\W\d_]+|\d[^\W_]*|#", spaced)


def names_runs_or_levels(heading: str) -> bool:
    """A heading such as `fold`, `noise level` or `alpha`."""
    return any(map(_RUN_OR_LEVEL.fullmatch, words_of(heading)))


def is_run_or_level(name: str) -> bool:
    """A name such as `Fold1`, `iris_seed_3`, `noise=0.1` or `10%`."""
    is_fraction = re.fullmatch(r"\d*[.,]\d+|[\d.,]+ ?%|[\d.]+e-\d+", name)
    return bool(is_fraction or _NUMBERED.search(" ".join(words_of(name))))


def count_up(names: list[str]) -> bool:
    """The names are 0, 1, 2, ... or 1, 2, 3, ..., as those of folds and unnamed rows are."""
    return any(names == [str(start + i) for i in range(len(names))] for start in (0, 1))


def names_an_error(name: str) -> bool:
    return any(re.fullmatch(_ERRORS, word) for word in words_of(name))


def names_a_loss(name: str) -> bool:
    """An error, or anything else of which less is usually better."""
    if re.search("neg(ative)?.?log.?lik", name, re.I):
        return True
    return names_an_error(name) or any(re.fullmatch(_COSTS, word) for word in words_of(name))
