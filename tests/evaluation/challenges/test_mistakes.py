"""What an organiser gets wrong at first, or changes later."""

import io

import polars as pl
import pytest
from django.core.files.storage import default_storage

from evaluation.challenges.exporting import challenge_file
from evaluation.organiser.people.rulings import rule_on_team
from evaluation.truths.choices import Choices, Named
from evaluation.truths.importing import import_dataset
from facebench import Rejected
from facebench.synthetic import datasets
from facebench.synthetic.datasets import write_lfw
from tests.evaluation.challenges.ages import DAY, NOW, table
from tests.pages import form_on, question
from tests.world import api

WARM_UP = {"kind": "table", "task": "regression", "scale": [0, 100], "path": "warm.csv"}


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("phases.final.feedback", "None", "`None` is no choice here. Choose from public, none."),
        (
            "suites.ages-overall.rank_by",
            "mean_minus_deviation",
            "Choose from mean, mean-minus-deviation, borda",
        ),
        ("tracks.light.protocols", ["adults"], "tracks: There is no such key. Did you mean `suites`"),
        ("protocols.dev.path", "gone.csv", "`gone.csv`. Leave `path` out to keep the truth that it has."),
        ("protocols.adults.keep_ids", True, "stay as issued. Add these files as a protocol of another name."),
        ("protocols.adults.kind", "lfw", "of kind table. Add these files as a protocol of another name."),
    ],
)
def test_mistake_says_what_would_work(ages, key, value, message):
    ages.apply()
    ages.set(key, value)
    with pytest.raises(Rejected, match=message):
        ages.apply()


def test_wrong_task_can_be_mended_before_the_first_submission(ages):
    ages.write("dev", table("dev").with_columns(label=pl.int_range(pl.len()) % 3))
    ages.apply()
    ages.set("protocols.dev.task", "classification")
    ages.set("protocols.dev.scale", None)
    ages.apply(correct=True)
    assert (ages["dev"].truth.brief.task, ages["dev"].truth.primary) == ("classification", "accuracy")
    assert ages.world.score("ada", ages["dev"]).status == "scored"
    assert ages.apply().changes == []


@pytest.mark.parametrize("dry_run", [False, True])
def test_metric_that_leaves_a_track_no_mean_is_refused_before_any_rescoring(ages, dry_run):
    ages.open_final()
    ages.world.score("ada", ages["adults"])
    ages.set("protocols.adults.primary", "mae")
    with pytest.raises(Rejected, match=r"^suites.ages-overall: MAE on `adults` and PC on `children` differ"):
        ages.apply(dry_run=dry_run)
    # The protocol with no entries changes at once, and the other only after a rescoring.
    ages.set("protocols.children.primary", "mae")
    assert len(ages.apply(dry_run=dry_run).changes) == 2


def grant(ages):
    ages.apply()
    team = ages.world.score("ada", ages["dev"]).team
    rule_on_team(team, ages.olga, closes_at=NOW + 3 * DAY, late_phase=ages["dev"].phase)
    return team


def test_later_close_follows_a_phase_that_the_file_renames(ages):
    team = grant(ages)
    ages.set("phases.practice", ages.file["phases"].pop("development"))
    ages.apply()
    team.refresh_from_db()
    assert (team.closes_at, team.late_phase.slug) == (NOW + 3 * DAY, "practice")


def test_later_close_that_ends_with_its_phase_is_told(ages):
    team = grant(ages)
    ages.file["phases"] = {"only": {"protocols": ["dev", "adults", "children"], "closes": NOW + DAY}}
    assert "Deleted the phase development, and the later close of ada" in ages.apply().changes
    team.refresh_from_db()
    assert team.closes_at is None
    assert "now close as for all" in ages.world.browser(ages.world.user("ada")).get("/notices/").text


def test_new_protocol_joins_no_phase_by_a_guess(ages):
    """The wrong phase would hand its lists out at once."""
    ages.file["phases"] = dict(reversed(ages.file["phases"].items()))
    ages.apply()
    ages.write("warm", table("warm"))
    with pytest.raises(Rejected, match="Say which phase warm joins, with --phase: final or development"):
        import_dataset(
            ages.dataset,
            [ages.world.folder / "warm.csv"],
            Choices("regression", (0, 100)),
            kind="table",
            named=[Named("warm")],
        )
    ages.file = {"slug": "ages", "protocols": {"warm": WARM_UP}}
    with pytest.raises(Rejected, match=r"^protocols: Say which phase warm joins, with \[phases.NAME\]"):
        ages.apply()
    assert ages.dataset.protocols.count() == 3


def test_open_protocol_in_a_phase_without_feedback_is_pointed_out(ages):
    ages.set("protocols.adults.open", True)
    ages.set("suites", None)
    (note,) = ages.apply().notes
    assert note.startswith("adults is open, so every value shows at once")


def test_protocols_added_one_by_one_from_one_file_export_a_file_that_changes_nothing(ages):
    ages.file["phases"] = {}
    ages.apply()
    demo = datasets.write_qlfw(ages.world.folder, folds=3, pairs=60, lists=["al", "gb"])
    for part in "view2-al", "view2-gb":
        import_dataset(ages.dataset, demo.paths, Choices(), kind="qlfw", named=[Named(part)])
    text = challenge_file(ages.dataset)
    for path in demo.paths:
        text = text.replace(f'"{path.name}"', f'"{path}"')
    assert ages.apply(text=text).changes == []


def test_organisers_sample_of_embeddings_has_the_images_of_a_phase_that_has_not_opened(ages):
    images = {f"image_{side}": [f"{row}{side}.jpg" for row in range(28)] for side in "ab"}
    ages.write(
        "blind", pl.DataFrame(images | {"label": [0, 0, 1, 1] * 7, "split": ["public", "private"] * 14})
    )
    ages.set(
        "protocols.blind",
        {"kind": "table", "path": "blind.csv", "task": "verification", "embeddings_only": True},
    )
    ages.file["phases"]["final"]["protocols"].append("blind")
    ages.apply()
    address = api(ages["blind"], "sample.csv")
    assert ages.world.browser().get(address).status_code == 403
    assert pl.read_csv(io.BytesIO(ages.world.script(ages.olga).get(address).getvalue())).height == 56


def test_protocol_can_be_deleted_with_its_files_until_its_first_submission(
    ages, django_capture_on_commit_callbacks
):
    ages.set("suites", None)
    ages.open_final()
    ages.world.score("ada", ages["adults"])
    browser, page = ages.world.browser(ages.olga), "/organise/datasets/ages/protocols/{}/"
    assert browser.post(page.format("adults") + "delete/").status_code == 403
    gone, kept = (ages[slug].truth.truth_file for slug in ("children", "adults"))
    asked = form_on(browser, page.format("children") + "edit/", "Delete this protocol").post(browser)
    with django_capture_on_commit_callbacks(execute=True):
        question(asked).post(browser)
    assert [protocol.slug for protocol in ages.dataset.protocols.all()] == ["dev", "adults"]
    assert (default_storage.exists(gone), default_storage.exists(kept)) == (False, True)
    ages.set("protocols.children.keep_ids", True)
    ages.apply()
    assert ages["children"].imported.options["keep_ids"]


def test_protocol_that_is_named_for_its_kind_has_the_datasets_title(ages):
    ages.set("protocols.lfw", {"kind": "lfw", "path": str(write_lfw(ages.world.folder, folds=2).paths[0])})
    ages.set("phases.development.protocols", ["dev", "lfw"])
    ages.apply()
    assert "LFW" in ages["lfw"].title
