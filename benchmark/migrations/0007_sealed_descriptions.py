"""Rewrites the descriptions of sealed protocols that promise folds or lists which sealing withheld."""

from typing import Any

from django.db import migrations
from django.db.models import Q

PAIRS = "Say how alike the two faces of each pair are."
RATINGS = "Predict one number for each trial."
YEARS = "Both faces of a pair show one person. Say how many years lie between them: 1-2, 3-4, 5-7 or 8-9."
HELD_OUT = "Predict each fold with a model trained on the other folds."
OWN_FOLDS = "The authors published no folds for this experiment, so trials.csv gives facebench's own."
ONE_MODEL = "Answer every trial with one model."
# Each text that format 1 wrote, and what a sealed import writes now.
REWRITES = {
    f"{PAIRS} Each fold is judged at a threshold fitted on the other folds. This is the view to report.": (
        f"{PAIRS} {ONE_MODEL}"
    ),
    "The development split. Score the training pairs and the test pairs: the threshold is fitted on the "
    "first, and every figure comes from the second.": f"{PAIRS} {ONE_MODEL}",
    f"{PAIRS} No person is in two folds, and each fold has as many impostor as genuine pairs at every age "
    "gap, so the gap gives nothing away.": f"{PAIRS} {ONE_MODEL}",
    f"{YEARS} No person is in two folds. Predict each fold with a model trained on the others.": (
        f"{YEARS} {ONE_MODEL}"
    ),
    f"The mean rating, on the authors' five folds. {HELD_OUT}": f"{RATINGS} {ONE_MODEL}",
    f"The mean rating, on ten folds. {OWN_FOLDS} {HELD_OUT}": f"{RATINGS} {ONE_MODEL}",
    f"The mean rating, on ten folds of one subset. {OWN_FOLDS} {HELD_OUT}": f"{RATINGS} {ONE_MODEL}",
    "The mean rating, on the authors' single split. Train on train.csv and predict the test images.": RATINGS,
    f"The mean rating rounded half up, 1 to 5, on the authors' five folds. {HELD_OUT}": (
        f"Predict the mean rating rounded half up, 1 to 5. {ONE_MODEL}"
    ),
    f"The share of raters who gave each rating, on the authors' five folds. {HELD_OUT}": (
        f"Predict the share of raters who gave each rating. {ONE_MODEL}"
    ),
}


def describe_what_is_issued(apps: Any, editor: Any) -> None:
    """Whatever an organiser has written stays."""
    ever_sealed = Q(truth__sealed=True) | Q(contest_truth__isnull=False)
    for protocol in apps.get_model("benchmark", "Protocol").objects.filter(ever_sealed):
        lists = " and ".join(protocol.materials)
        for old, new in REWRITES.items():
            if old in protocol.description:
                text = f"{new} Beside the trials you get {lists}." if lists else new
                protocol.description = protocol.description.replace(old, text)
                protocol.revision += 1
                protocol.save(update_fields=["description", "revision"])


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0006_arrivals")]

    operations = [migrations.RunPython(describe_what_is_issued)]
