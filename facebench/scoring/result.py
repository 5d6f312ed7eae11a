"""What scoring gives, and its JSON form: the same from the command line and from the API."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from facebench.predictions.read_as import ReadAs

Json = dict[str, Any]
# A small table behind a plot, by column: a thinned curve, a histogram, a confusion matrix.
Series = Mapping[str, list[Any]]


@dataclass(frozen=True)
class MetricValue:
    """A finite value, or None and the reason. Rates are fractions."""

    value: float | None
    reason: str | None = None
    se: float | None = None
    ci: tuple[float, float] | None = None
    # True for a TAR that rests on few impostor pairs.
    weak: bool = False

    def to_json(self) -> Json:
        extra = {
            "reason": self.reason,
            "se": self.se,
            "ci": self.ci and list(self.ci),
            "weak": self.weak or None,
        }
        return {"value": self.value} | {name: value for name, value in extra.items() if value is not None}

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        return cls(**{**fields, "ci": tuple(fields["ci"]) if "ci" in fields else None})


MetricValues = Mapping[str, MetricValue]


def values_to_json(metric_values: MetricValues) -> Json:
    return {key: metric_value.to_json() for key, metric_value in metric_values.items()}


def values_from_json(fields: Json) -> MetricValues:
    return {key: MetricValue.from_json(metric_value) for key, metric_value in fields.items()}


@dataclass(frozen=True)
class Fold:
    fold: int
    trials: int
    metrics: MetricValues


@dataclass(frozen=True)
class Slice:
    by: str
    value: str
    trials: int
    metrics: MetricValues
    # Whole numbers behind the values, such as `genuine`, `impostor` and `failures`.
    counts: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Differentials:
    """The differences between the slices of one way of slicing."""

    by: str
    metrics: MetricValues


@dataclass(frozen=True)
class Result:
    task: str
    trials: int
    metrics: MetricValues
    failures: int = 0
    # False where the file covers only some folds. Such a result is never ranked.
    complete: bool = True
    notes: tuple[str, ...] = ()
    folds: tuple[Fold, ...] = ()
    slices: tuple[Slice, ...] = ()
    series: Mapping[str, Series] = field(default_factory=dict)
    differentials: tuple[Differentials, ...] = ()
    # None for another team's result, and for one that was stored before results said so.
    read_as: ReadAs | None = None
    # By way of slicing and then by code, where the codes are no words.
    slice_names: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def __getitem__(self, metric: str) -> MetricValue:
        if metric not in self.metrics:
            raise KeyError(f"{metric} is not among the metrics: {', '.join(self.metrics)}")
        return self.metrics[metric]

    def slice_name(self, by: str, code: str) -> str:
        """What readers see: `Gaussian blur` for `gb`."""
        return self.slice_names.get(by, {}).get(code, code)

    def differentials_by(self, by: str) -> MetricValues:
        """Empty where this way of slicing has none."""
        return next((part.metrics for part in self.differentials if part.by == by), {})

    def scalars(self) -> dict[str, float]:
        """A flat dict for a logger: each value, a slice's as `auc/level=2`, a differential as `ser/race`."""
        parts = [("", self.metrics), *((f"/{part.by}={part.value}", part.metrics) for part in self.slices)]
        parts += [(f"/{part.by}", part.metrics) for part in self.differentials]
        return {
            key + ending: each.value
            for ending, metrics in parts
            for key, each in metrics.items()
            if each.value is not None
        }

    def to_json(self) -> Json:
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(Result)} | {
            "metrics": values_to_json(self.metrics),
            "notes": list(self.notes),
            "read_as": self.read_as and dataclasses.asdict(self.read_as),
            "folds": [vars(fold) | {"metrics": values_to_json(fold.metrics)} for fold in self.folds],
            "slices": [vars(part) | {"metrics": values_to_json(part.metrics)} for part in self.slices],
            "differentials": [
                vars(each) | {"metrics": values_to_json(each.metrics)} for each in self.differentials
            ],
        }

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        def parsed(part: Json) -> Json:
            return part | {"metrics": values_from_json(part["metrics"])}

        nested: Json = {
            "notes": tuple(fields["notes"]),
            "read_as": ReadAs(**fields["read_as"]) if fields.get("read_as") else None,
            "folds": tuple(Fold(**parsed(fold)) for fold in fields["folds"]),
            "slices": tuple(Slice(**parsed(part)) for part in fields["slices"]),
            "differentials": tuple(Differentials(**parsed(part)) for part in fields.get("differentials", ())),
        }
        return cls(**(parsed(fields) | nested))


@dataclass(frozen=True)
class Difference:
    """A minus B on the same trials, with its 95% interval and two-sided p-value; or None and the reason."""

    difference: float | None
    ci: tuple[float, float] | None = None
    p: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class SliceDifference:
    by: str
    value: str
    trials: int
    metrics: Mapping[str, Difference]


@dataclass(frozen=True)
class Comparison:
    metrics: Mapping[str, Difference]
    slices: tuple[SliceDifference, ...] = ()

    def __getitem__(self, metric: str) -> Difference:
        return self.metrics[metric]
