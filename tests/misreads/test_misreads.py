"""Small synthetic files, each with a trouble that researchers' real files have, through `facebench score`."""

import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from facebench.cli.main import main

HERE = Path(__file__).parent
TASKS = {"r": "regression", "c": "classification", "v": "verification"}

# The folder's number, the task, the truth, the file and any flags; and the values that they must give.
SCORED = {
    "01 v truth.csv verdict.csv": {"auc": 0.9, "column": "verified", "note": "Many answers tie"},
    "01 c truth-emotion.csv class-probs.csv": {"accuracy": 0.725},
    "02 r truth.csv file.csv --column resnet": {"pc": 0.922619},
    "02 r truth.csv human.csv": {"pc": 0.922619, "column": "model"},
    "03 v truth.csv prob-same.csv": {"auc": 0.9525, "column": "prob_same"},
    "03 v truth.csv det-score.csv --distance --column l2": {"auc": 0.9525},
    "03 v truth.csv verdict.csv --column confidence": {"auc": 0.9525},
    "03 r truth-ratings.csv rounded-class.csv --column beauty": {"pc": 0.922619},
    "04 r truth.csv pandas-index.csv --in-order": {"pc": 0.922619, "matched_by": "row_number"},
    "04 r truth-jpg.csv no-extension.csv": {"pc": 0.922619, "matched_by": "id"},
    "04 r truth-jpg-shuffled.csv no-extension-shuffled.csv": {"pc": 0.922619, "matched_by": "id"},
    "05 c truth.csv own-order.csv": {"note": "taken to be `angry`, `happy`, `neutral`, `sad`"},
    "10 v truth.csv label-score.txt": {"auc": 0.9525, "column": "2", "matched_by": "order"},
    "10 r truth-ages.csv ages.csv": {"mae": 2.35, "column": "age", "matched_by": "id"},
    "11 c truth.csv file.csv": {"accuracy": 0.725, "column": "y_pred"},
    "11 c truth.csv named.csv --column predicted": {"accuracy": 0.725},
    "11 c truth.csv named.csv": {"accuracy": 0.725},
    "12 r truth.csv file.txt": {"mae": 2.643333},
    "13 v truth.csv list.csv --column 3": {"auc": 0.9525},
    "13 c truth-emotion.csv suffix.csv": {"accuracy": 0.725},
    "14 v truth.csv file.txt --column 4": {"auc": 0.94, "matched_by": "image"},
    "15 r truth.csv file.csv": {"pc": 0.922619},
    "15 v pairs.txt scores.txt --heading label=3": {"auc": 0.9525, "matched_by": "image"},
    "16 r truth.csv file.csv": {
        "note": "The dataset's files: Ignored 1 row with # in front: `#tag.jpg,3.24`"
    },
    "17 v truth.csv file.csv": {"auc": 0.9525, "matched_by": "image"},
}
# The same, and what the rejection must say.
REJECTED = {
    "01 v truth.csv percent.csv": "Remove the percent signs",
    "01 c truth-emotion.csv class-numbers.csv": "Unknown class in 40 rows: `1`",
    "01 c truth-smile.csv binary-prob.csv": "Probabilities need a column for each class",
    "02 r truth.csv file.csv": "The labels themselves are in `score`",
    "03 v truth.csv det-score.csv --distance": "Add one of:\n  --column l2\n  --column det_score\n",
    "03 v truth.csv verdict.csv": "`confidence`, `prediction`",
    "03 r truth-ratings.csv rounded-class.csv": "`beauty`, `class`",
    "04 r truth.csv pandas-index.csv": "Add --in-order",
    "05 c truth.csv distances.csv --distance": "not distances",
    "05 c truth.csv distances.csv": "not distances",
    "06 v truth.csv file.csv": "Line 12: The distance is -1 in 4 rows, which is no distance. Write FAIL",
    "07 v truth.csv true-false.zip": "nothing tells the order of the files",
    "07 v truth-folds.csv same-diff.zip": "nothing tells the order of the files",
    "07 v truth-folds.csv same-diff.zip --distance": "nothing tells the order of the files",
    "08 r truth.csv file.csv": "`rating`, disagrees with the truth",
    "08 r truth.csv shifted.txt": "no better than chance in 3 folds (`3`, `4`, `5`)",
    "09 v truth.csv file.csv": "Line 9: In column `score`, `1.081` is not a usable number",
    "11 v pairs.csv file.csv": "Its columns are `left`, `right`, `verdict`",
    "12 v truth-pairs.csv features.npy": "300 rows of 260 numbers look like",
    "13 v truth.csv list.csv": "--column 2\n  --column 3\n",
    "14 v truth.csv file.txt": "--column 2\n  --column 4\n",
    "15 v pairs.txt scores.txt": "label`, or say which column holds the labels.\nAdd --heading label=3",
    "16 r truth-test.csv val.csv": "Unknown id or image in 40 rows: `val/0.jpg`",
}


def score(case):
    number, task, truth, file, *flags = shlex.split(case)
    [folder] = HERE.glob(f"{number}-*")
    arguments = [str(folder / truth), str(folder / file), "--task", TASKS[task], "--json", *flags]
    return CliRunner().invoke(main, ["score", "table", *arguments], catch_exceptions=False)


@pytest.mark.parametrize("case", SCORED)
def test_gives_the_right_values(case):
    run = score(case)
    assert run.exit_code == 0, run.stderr
    result = json.loads(run.stdout)
    for key, expected in SCORED[case].items():
        if key == "note":
            assert expected in " ".join(result["notes"])
        elif key in result["read_as"]:
            assert result["read_as"][key] == expected
        else:
            assert result["metrics"][key]["value"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("case", REJECTED)
def test_is_rejected_with_its_cause(case):
    run = score(case)
    assert run.exit_code == 1
    assert REJECTED[case] in run.stderr


def test_every_file_has_a_case():
    used = {(case[:2], name) for case in (*SCORED, *REJECTED) for name in case.split()[2:4]}
    assert used == {(path.parent.name[:2], path.name) for path in HERE.glob("[0-9]*/*")}
