"""The tables of SCUT-FBP5500's analysis, from the facts that its import stored."""

from collections.abc import Mapping

from facebench.datasets.scut.analysis import OUTLIER_DISTANCE, Records
from facebench.datasets.slice_names import SUBSETS
from facebench.exports.sheet import Cell, Sheet, ValueCell
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue

NUMBER = Metric("value", "Value", "", compared=False)
SHARE = Metric("share", "Share", "", rate=True, compared=False)
AGREEMENTS = {
    "female": "Female raters",
    "male": "Male raters",
    "all": "All raters",
    "between": "Female with male",
}


def sheets(facts: Mapping[str, Records]) -> dict[str, Sheet]:
    return {
        "gaussians": _gaussians(facts.get("ratings", [])),
        "outliers": _outliers(facts.get("deviations", [])),
        "agreement": _agreement(facts.get("agreement", [])),
    }


def _gaussians(records: Records) -> Sheet:
    parts = [f"{which} {what}" for which in ("Lower", "Upper") for what in ("weight", "mean", "sigma")]
    rows: list[list[Cell]] = [
        [
            SUBSETS[each["subset"]],
            sum(each["counts"]),
            *(_number(x) for fit in each["gaussians"] for x in fit),
        ]
        for each in records
    ]
    footnote = "The maximum-likelihood mixture of two Gaussians over the images' mean ratings."
    return Sheet("Ratings as two Gaussians", ["Subset", "Images", *parts], rows, footnote)


def _outliers(records: Records) -> Sheet:
    rows: list[list[Cell]] = [
        [
            SUBSETS[each["subset"]],
            each["ratings"],
            each["outliers"],
            ValueCell(SHARE, MetricValue(each["outliers"] / each["ratings"])),
            *map(_number, each["quartiles"]),
        ]
        for each in records
    ]
    headings = ["Subset", "Ratings", "Outliers", "Share", "Lower quartile", "Median", "Upper quartile"]
    footnote = (
        f"An outlier is a rating more than {OUTLIER_DISTANCE} from its image's mean. The quartiles and the "
        "median are those of the images' standard deviations."
    )
    return Sheet("Outliers and deviations", headings, rows, footnote)


def _agreement(records: Records) -> Sheet:
    rows: list[list[Cell]] = [
        [SUBSETS.get(each["subset"], "All faces"), *(_number(each[key]) for key in AGREEMENTS)]
        for each in records
    ]
    footnote = (
        "Pearson's correlation of a rater with the mean rating of the group, averaged over the group. "
        "The last column correlates the female raters' mean ratings with the male raters'."
    )
    return Sheet("Agreement of raters", ["Faces", *AGREEMENTS.values()], rows, footnote)


def _number(value: float | None) -> ValueCell:
    reason = "It needs such raters, and ratings that vary." if value is None else None
    return ValueCell(NUMBER, MetricValue(value, reason), decimals=3)
