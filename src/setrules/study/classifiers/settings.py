"""The settings of the built-in classifiers and of a user's own."""

import inspect
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    JsonValue,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from setrules.base.errors import InputError
from setrules.study.classifiers.classifier import CALIBRATION_SETTINGS
from setrules.study.classifiers.registry import BUILT_IN, model_module
from setrules.study.sections import Section, known, not_boolean, one_of

# The quickest first.
DEFAULT_CLASSIFIERS = sorted(BUILT_IN, key=lambda name: (model_module(name).PROFILE.length, name))
DESCRIPTIONS = {name: model_module(name).PROFILE.description for name in DEFAULT_CLASSIFIERS}


def _section(name: str) -> type[Section]:
    """A built-in classifier's settings: the arguments of its `build`, with their annotations."""
    build = model_module(name).build
    fields: dict[str, Any] = {}
    for key, argument in inspect.signature(build).parameters.items():
        kind: Any = argument.annotation
        if key == "calibration":
            kind = Annotated[kind, AfterValidator(lambda c: build(calibration=c).calibration)]
        elif not isinstance(argument.default, bool | str):
            kind = Annotated[kind, BeforeValidator(not_boolean)]
        fields[key] = kind, argument.default
    return create_model(name, __base__=Section, **fields)


_SECTIONS = {name: _section(name) for name in DEFAULT_CLASSIFIERS}
_FIELDS: dict[str, Any] = {name: (section, section()) for name, section in _SECTIONS.items()}
ClassifierSettings: Any = create_model("ClassifierSettings", __base__=Section, **_FIELDS)


class CustomClassifier(Section):
    estimator: str
    params: dict[str, JsonValue] = {}
    calibration: Annotated[str, one_of("calibration", *CALIBRATION_SETTINGS)] | None = None
    seed_name: str | None = None

    @field_validator("estimator")
    @classmethod
    def _built_in_or_dotted(cls, estimator: str) -> str:
        return estimator if "." in estimator else known("built-in classifier", estimator, BUILT_IN)

    @field_validator("params")
    @classmethod
    def _valid_if_built_in(cls, params: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if section := _SECTIONS.get(info.data.get("estimator", "")):
            return section.model_validate(params).model_dump(exclude_unset=True)
        return params

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.estimator in BUILT_IN and self.calibration and "calibration" in self.params:
            raise InputError("The calibration is set twice. Leave it out of `params`.")
        model_module(self.estimator).build(**self.arguments())
        return self

    def arguments(self) -> dict[str, Any]:
        """Those of the model's `build`."""
        if self.estimator not in BUILT_IN:
            return self.model_dump(exclude={"seed_name"})
        chosen = self.model_dump(include={"calibration"}, exclude_none=True)
        return _SECTIONS[self.estimator]().model_dump() | self.params | chosen

    def seeded_as(self, own_name: str) -> str:
        """The name from which the seed derives. A built-in model that is given a calibration keeps
        the built-in's seed, so that the two do not differ by chance as well.
        """
        recalibrated = self.calibration or "calibration" in self.params
        shared = self.estimator if self.estimator in BUILT_IN and recalibrated else None
        return self.seed_name or shared or own_name
