"""What is measured: a metric's name, convention and range."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Metric:
    key: str
    # Under another title it is still the same metric.
    title: str = field(compare=False)
    # One sentence that names the convention used, fit for a paper's methods section.
    convention: str
    higher_is_better: bool = True
    # Shown as a percentage on pages; JSON always holds fractions.
    rate: bool = False
    # A column of the board. The others appear on a submission's own page.
    headline: bool = True
    # The values that it can take, which its interval stays within; None for no bound.
    low: float | None = 0
    high: float | None = 1
    # False for a value that describes a file, and has no paired test against another.
    compared: bool = True
    # Its title on a slice, where it means something else there.
    slice_title: str = ""
    # The significant digits that are printed however small the value is.
    digits: int = 1
    # The key of the metric that is 1 minus this one, and that a summary gives in its place.
    complement: str = ""
    # The key of the metric that readers see in its place, where a result has that one.
    yields_to: str = ""

    @property
    def has_direction(self) -> bool:
        """False for a mean in a file's own units, which is neither better when higher nor when lower."""
        return self.compared or self.rate

    @property
    def on_slice(self) -> "Metric":
        return replace(self, title=self.slice_title or self.title)
