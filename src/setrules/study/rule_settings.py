"""The settings of the decision rules. Names, defaults and bounds come from the rules themselves."""

from functools import partial
from typing import Annotated, Any, Self

from pydantic import AfterValidator, JsonValue, create_model, model_validator

from setrules.rules.parameters import checked_value, typed
from setrules.rules.registry import built_in_rules, resolve_rule
from setrules.rules.rule import Rule
from setrules.study.sections import Section


def _section(rule: Rule) -> tuple[type[Section], Section]:
    def check(name: str, value: Any) -> Any:
        return checked_value(rule.signature[name], typed(value), rule.name)

    fields: dict[str, Any] = {
        name: (Annotated[Any, AfterValidator(partial(check, name))], default)
        for name, default in rule.parameters.items()
    }
    section = create_model(rule.name, __base__=Section, **fields)
    return section, section()


_SECTIONS: dict[str, Any] = {
    name: _section(rule) for name, rule in built_in_rules().items() if rule.parameters
}
RuleSettings: Any = create_model("RuleSettings", __base__=Section, **_SECTIONS)


class CustomRule(Section):
    rule: str
    parameters: dict[str, JsonValue] = {}
    keep_top: bool = False

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        resolve_rule(**self.arguments)
        return self

    @property
    def arguments(self) -> dict[str, Any]:
        """For `resolve_rule`. YAML reads 1e-3 as text, and --config any value within a map."""
        defaults = resolve_rule(self.rule).parameters
        parameters = {
            name: value if isinstance(defaults.get(name), str) else typed(value)
            for name, value in self.parameters.items()
        }
        return {"rule": self.rule, "parameters": parameters, "keep_top": self.keep_top}
