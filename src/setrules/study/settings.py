"""Every setting of the pipeline, with its default and its bounds. See docs/settings.md."""

import os
import re
import reprlib
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, create_model, model_validator

from setrules.base.errors import InputError
from setrules.rules.registry import built_in_rules, distinct_rules, resolve_rule
from setrules.study.classifiers.registry import BUILT_IN, EXTERNAL
from setrules.study.classifiers.settings import (
    DEFAULT_CLASSIFIERS,
    ClassifierSettings,
    CustomClassifier,
)
from setrules.study.datasets.catalogue import BENCHMARK_ONLY, CATALOGUE, PAPER_DATASETS, SHARED
from setrules.study.datasets.settings import CustomDataset, CustomPosteriors
from setrules.study.registry import STUDIES
from setrules.study.rule_settings import CustomRule, RuleSettings
from setrules.study.sections import Name, Names, Number, Section, Whole, known

FORMAT_VERSION = 1

_SECTIONS: dict[str, Any] = {
    key: (section, section())
    for study in STUDIES.values()
    for key, section in study.settings.items()
}
_StudySettings: Any = create_model("StudySettings", __base__=Section, **_SECTIONS)


class Settings(_StudySettings):
    """The settings that the studies share, and each study's own sections."""

    format_version: Literal[1] = 1
    studies: Annotated[Names, Field(min_length=1)] = list(STUDIES)
    seed: Whole = 0
    datasets: Names = PAPER_DATASETS
    mirror: str | None = Field(default_factory=lambda: os.environ.get("SETRULES_MIRROR") or None)
    offline: bool = False
    strict: bool = False
    classifiers: Names = DEFAULT_CLASSIFIERS
    classifier_settings: ClassifierSettings = ClassifierSettings()
    folds: Whole = Field(default=10, ge=2, le=1000)
    inner_folds: Whole = Field(default=3, ge=2, le=100)
    rules: Names = list(distinct_rules())
    rule_settings: RuleSettings = RuleSettings()
    thresholds: Whole = Field(default=101, ge=2, le=100_001)
    bootstrap: Whole = Field(default=1000, ge=10, le=100_000)
    figure_width: Number = Field(default=6.75, ge=3, le=20)
    custom_datasets: dict[Name, CustomDataset] = {}
    custom_classifiers: dict[Name, CustomClassifier] = {}
    custom_posteriors: dict[Name, CustomPosteriors] = {}
    custom_rules: dict[Name, CustomRule] = {}

    @model_validator(mode="after")
    def _names_fit_together(self) -> Self:
        rules = [*built_in_rules(), *self.custom_rules]
        datasets = [*SHARED, *self.own_files]
        classifiers = [*BUILT_IN, *self.custom_classifiers]
        reserved = {name for study in STUDIES.values() for name in study.reserved_names}
        _refuse_clashes("custom_rules", ["everything", *rules])
        _refuse_clashes("custom_datasets, custom_posteriors", datasets)
        _refuse_clashes("custom_classifiers", [EXTERNAL, *reserved, *classifiers])
        if name := next((x for x in self.datasets if not self.is_shared(x)), None):
            raise InputError(f"datasets: Only the benchmark uses {name}. See benchmark.datasets.")
        for key, kind, names, valid in (
            ("studies", "study", self.studies, list(STUDIES)),
            ("rules", "rule", self.rules, rules),
            ("datasets", "dataset", self.datasets, datasets),
            ("classifiers", "classifier", self.classifiers, classifiers),
            *(
                (f"{name}.datasets", "dataset", study.own_datasets(self), datasets + BENCHMARK_ONLY)
                for name, study in STUDIES.items()
            ),
        ):
            try:
                for name in names:
                    if kind == "rule" and "." in name and name not in valid:
                        resolve_rule(name)
                    else:
                        known(kind, name, valid)
            except InputError as error:
                raise InputError(f"{key}: {error}") from error
        if not self.all_rules:
            raise InputError("rules: The list is empty, and there are no custom_rules.")
        if self.uses_datasets and not self.cells(self.all_datasets):
            empty = "classifiers" if self.all_datasets else "datasets"
            raise InputError(f"{empty}: The list is empty, and only the simulation needs none.")
        for study in STUDIES.values():
            study.check(self)
        return self

    @property
    def uses_datasets(self) -> bool:
        return any(STUDIES[name].uses_datasets for name in self.studies)

    @property
    def own_files(self) -> list[str]:
        return [*self.custom_datasets, *self.custom_posteriors]

    def is_shared(self, dataset: str) -> bool:
        """Whether any study can use it. A user's file may take a name of the benchmark's."""
        return dataset not in BENCHMARK_ONLY or dataset in self.own_files

    @property
    def datasets_of_run(self) -> list[str]:
        """Those that any of the `studies` asks for."""
        chosen = [name for study in self.studies for name in STUDIES[study].own_datasets(self)]
        return list(dict.fromkeys([*(self.all_datasets if self.uses_datasets else []), *chosen]))

    @property
    def all_datasets(self) -> list[str]:
        """Those listed, then the user's own, which take part whether they are listed or not."""
        return list(dict.fromkeys([*self.datasets, *self.own_files]))

    @property
    def all_classifiers(self) -> list[str]:
        return list(dict.fromkeys([*self.classifiers, *self.custom_classifiers]))

    @property
    def all_rules(self) -> list[dict[str, Any]]:
        return self.rules_among(self.rules)

    def rules_among(self, names: list[str]) -> list[dict[str, Any]]:
        """The arguments of `resolve_rule` for each of these rules, and for the user's own."""
        shared, rules = self.rule_settings.model_dump(), []
        for name in dict.fromkeys([*names, *self.custom_rules]):
            own = self.custom_rules.get(name, None)
            arguments = own.arguments if own else {"rule": name, "parameters": {}}
            parameters = shared.get(arguments["rule"], {}) | arguments["parameters"]
            rules.append({"name": name, **arguments, "parameters": parameters})
        return rules

    def has_test_part(self, dataset: str) -> bool:
        if dataset in self.custom_datasets:
            return self.custom_datasets[dataset].test_path is not None
        return dataset in SHARED and CATALOGUE[dataset].has_test_part

    def cells(self, datasets: list[str]) -> list[tuple[str, str]]:
        """Each of these datasets with each classifier that applies to it."""
        return [
            (dataset, classifier)
            for dataset in datasets
            for classifier in (
                [EXTERNAL] if dataset in self.custom_posteriors else self.all_classifiers
            )
        ]

    def for_provenance(self) -> dict[str, Any]:
        """Every setting, less the user name and password that a mirror's URL may hold."""
        return self.model_dump() | {"mirror": self.mirror and re.sub("//[^/]*@", "//", self.mirror)}

    def of_classifier(self, name: str) -> dict[str, Any]:
        if name in self.custom_classifiers:
            return self.custom_classifiers[name].arguments()
        return self.classifier_settings.model_dump().get(name, {})


def _refuse_clashes(key: str, names: list[str]) -> None:
    # Some file systems do not tell capitals from small letters.
    taken: dict[str, str] = {}
    for name in names:
        if other := taken.get(name.casefold()):
            raise InputError(f"{key}: The name {name!r} clashes with {other!r}. Choose another.")
        taken[name.casefold()] = name


def parse_settings(config: Mapping[str, Any]) -> Settings:
    """Check a config. The error names each bad key and says what is wrong with it."""
    if str(version := config.get("format_version") or FORMAT_VERSION) != str(FORMAT_VERSION):
        raise InputError(
            f"format_version: These settings have version {version}, and this setrules reads "
            f"version {FORMAT_VERSION}. Upgrade setrules."
        )
    try:
        return Settings.model_validate({**config, "format_version": FORMAT_VERSION})
    except ValidationError as error:
        problems = "".join(f"\n  {_describe(problem)}" for problem in error.errors())
        raise InputError(f"The settings are not valid (see docs/settings.md).{problems}") from None


def _describe(problem: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in problem["loc"] if part != "[key]")
    given = reprlib.repr(problem["input"])
    not_a_map = f"It must be a map of `key: value`, not {given}."
    message = {
        "value_error": problem["msg"].removeprefix("Value error, "),
        "missing": "This key is required.",
        "model_type": not_a_map,
        "dict_type": not_a_map,
    }.get(problem["type"], f"{problem['msg']} (got {given}).")
    return f"{key}: {message}" if key else message
