"""The entries that every rule's file has. Each kind of rule adds its own."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar

from pydantic import Field, FiniteFloat, JsonValue, NonNegativeInt

from setrules.base.saved import Saved
from setrules.fitting.calibration_summary import CalibrationSummary
from setrules.fitting.selector import Selector
from setrules.fitting.taught_rows import TaughtRows
from setrules.rules.recalibration.maps import Map


class SavedRule(Saved):
    """The fields of `RowReader` and `Record`, under their names in the file."""

    format: str
    format_version: int
    classes: list[str | int | bool | FiniteFloat] = Field(min_length=2)
    rule: str
    uses_ids: bool
    single_precision: bool
    softmax: bool
    rescale: bool = False
    empty_classes: NonNegativeInt = 0
    as_float32: bool = False
    features: list[str] | None = None
    single_features: list[NonNegativeInt] = Field(default_factory=list)
    recalibration: Map | None = None
    class_weights: list[Annotated[FiniteFloat, Field(ge=0)]] | None = None
    file_options: dict[str, JsonValue] = Field(default_factory=dict)
    goal: dict[str, Any]
    guarantee: str
    expected: dict[str, Any]
    reference: CalibrationSummary | None = None
    taught_rows: TaughtRows | None = None

    lacking_in_format_1: ClassVar[dict[str, Any]] = {"single_precision": False, "softmax": False}

    @abstractmethod
    def selector(self, allow_import: bool) -> Selector:
        """The rule that the kind's own entries describe. Raise `InputError` if they are wrong."""

    def migrate(self) -> None:
        """Bring the entries of an earlier format up to date, in place."""

    def mark_summary_as_mapped(self) -> None:
        if self.reference and self.recalibration:
            self.reference.after_map = True

    def disown_unsalted_draws(self) -> None:
        """Format 1 drew from a row's id alone. Such a rule keeps its sets, but not its promise."""
        self.guarantee = (
            "This rule is of format 1, and draws from each row's id alone. If new rows reuse the "
            "ids of other rows, as numbered rows do, the following does not hold: fit the rule "
            f"again. {self.guarantee}"
        )
