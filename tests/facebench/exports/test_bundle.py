import csv
import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest

from facebench.datasets.spec import Reported
from facebench.exports.bundle import bundle
from facebench.exports.context import Context
from facebench.exports.paper_tables import PaperTables
from facebench.plots.plot import Entry
from facebench.scoring.registry import TASKS
from facebench.scoring.result import MetricValue, Result
from tests.facebench.plots import scored

VERIFICATION = TASKS["verification"]
CONTEXT = Context(
    dataset="Faces & 人脸",
    protocol="100% of #2",
    primary="accuracy",
    bibtex="@misc{zoe2020, author = {Zoë Ли}, title = {Synthetic faces}, year = {2020}}",
    own=True,
    truth_digest="ab" * 32,
    stamp="Synthetic data",
)
SEALED = Entry("Ours", Result("verification", 6000, {"accuracy": MetricValue(0.965)}))


def lit(random, noise):
    return scored.verification(random, noise, {"a_b & c": ["[dim]", "=bright"]})


@pytest.fixture(scope="module")
def entries():
    return [replace(entry, digest="cd" * 32) for entry in scored.entries(lit, scored.HOSTILE, "../Сеть")]


@pytest.fixture(scope="module")
def comparison():
    (truth, first), (_, second) = scored.answered(lit, 0), scored.answered(lit, 1)
    return VERIFICATION.compare(first, second, truth)


@pytest.fixture(scope="module")
def files(entries, comparison):
    return bundle(CONTEXT, entries, [comparison])


def table(files, name):
    return list(csv.DictReader(io.StringIO(files[f"tables/{name}.csv"].decode("utf-8-sig"))))


def test_the_bundle_compiles_with_a_name_full_of_markup(files, typeset):
    text, log = typeset(files)
    assert re.search(r"a.b & \$x.2\$ \\input\{y\} 100%", text)
    assert "Synthetic faces" in text
    assert "cd" * 32 in text
    assert not re.search("Overfull|undefined|too large", log)


def test_file_names_are_safe_and_every_plot_has_its_data(files):
    assert all(re.fullmatch(r"((tables|plots|results)/)?[a-z0-9_-]+\.[a-z]+", name) for name in files)
    plots = {name.removesuffix(".pdf") for name in files if name.endswith(".pdf")}
    assert {"plots/roc", "plots/scores_set", "plots/by-a-b-c"} <= plots
    assert all(f"{plot}.csv" in files for plot in plots)


def test_tables_and_results_hold_the_scored_values(files, entries):
    result = entries[1].result
    assert Result.from_json(json.loads(files["results/set.json"])) == result
    assert float(table(files, "headline")[1]["auc_ci_low"]) == result.metrics["auc"].ci[0]
    assert float(table(files, "folds")[3]["accuracy"]) == result.folds[1].metrics["accuracy"].value
    bright = table(files, "slices-a-b-c")[3]
    assert (bright["A b & c"], bright["Method"], bright["Genuine"]) == ("'=bright", "../Сеть", "600")
    assert float(bright["fmr"]) == result.slices[1].metrics["fmr"].value


def test_the_comparison_is_the_first_minus_the_other(files, entries, comparison):
    row = table(files, "comparison")[0]
    first, second = (entry.result.metrics["accuracy"].value for entry in entries)
    assert (row["Against"], row["Metric"]) == ("../Сеть", "accuracy")
    assert float(row["Difference"]) == pytest.approx(first - second)
    assert float(row["p"]) == comparison.metrics["accuracy"].p


def test_the_methods_name_only_what_was_computed(files):
    methods = files["methods.tex"].decode()
    for said in (
        "ties counting half",
        "1e-1 and TAR at FAR 1e-2 is",
        "facebench's own",
        "paired",
        r"\cite{zoe2020}",
    ):
        assert said in methods
    assert "1e-4" not in methods


def test_a_sealed_bundle_holds_its_one_value_and_compiles(typeset):
    files = bundle(Context(dataset="Contest", protocol="Main", primary="accuracy", decimals=3), [SEALED])
    assert [name for name in files if "/" in name] == [
        "tables/headline.tex",
        "tables/headline.csv",
        "results/ours.json",
    ]
    text, _ = typeset(files)
    assert re.search(r"Ours +96\.5\s", text)
    assert not re.search("AUC|interval|slice|SHA", text)


def test_a_file_of_some_folds_is_marked_and_never_bold():
    truth, _ = scored.answered(scored.regression)
    perfect = np.where(truth.table["fold"] == 1, truth.table["label"], np.nan)
    entries = [Entry("Part", scored.score(truth, perfect)), *scored.entries(scored.regression, "Whole")]
    entries = [
        replace(entry, result=replace(entry.result, series={}, folds=(), slices=())) for entry in entries
    ]
    headline = bundle(replace(CONTEXT, primary="pc"), entries)["tables/headline.tex"].decode()
    assert "Part covers only some folds" in headline
    assert "textbf" not in headline


def test_printed_folds_stand_in_columns_with_a_block_for_each_metric():
    entries = scored.entries(scored.regression, "A", "B")
    sheet = PaperTables(replace(CONTEXT, primary="pc"), entries, [], printed=True).by_name()["folds"]
    folds = entries[1].result.folds
    assert sheet.columns == ["Metric", "Method", *(str(fold.fold) for fold in folds), "Overall"]
    assert [(row[0].key, row[1]) for row in sheet.rows] == [
        (key, name) for key in ("pc", "mae", "rmse") for name in "AB"
    ]
    expected = [each.metrics["mae"].value for each in (*folds, entries[1].result)]
    assert [cell.metric_value.value for cell in sheet.rows[3][2:]] == expected


def test_a_bundle_holds_the_published_rows_and_survives_a_very_long_name(typeset):
    paper = Reported("Theirs", "Doe, 2020", {"accuracy": 0.99}, "Other folds.")
    context = Context(dataset="W" * 5000, protocol="Main", primary="accuracy", reported=(paper,))
    files = bundle(context, [replace(SEALED, name="M" * 5000, digest="cd" * 32)])
    assert table(files, "headline")[1]["Method_citation"] == "Doe, 2020"
    text, log = typeset(files)
    assert all(words in text for words in ("Theirs", "99.00", "Doe, 2020", "Other folds."))
    assert "Overfull" not in log
