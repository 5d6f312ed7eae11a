import tomllib
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from benchmark.models import Dataset, Suite
from evaluation.challenges.exporting import challenge_file
from facebench import Rejected
from tests.evaluation.challenges.ages import DAY, NOW, table
from tests.world import drain


def rows():
    models = [model for app in ("benchmark", "evaluation") for model in apps.get_app_config(app).get_models()]
    return {model.__name__: list(model.objects.order_by("pk").values()) for model in models}


def stored_files():
    return {path for path in Path(default_storage.location).rglob("*") if path.is_file()}


def test_file_makes_the_challenge(ages):
    outcome = ages.apply()
    dataset = ages.dataset
    assert (dataset.title, dataset.visibility, dataset.needs_approval) == ("Apparent age", "public", False)
    assert list(dataset.organisers.all()) == [ages.olga]
    assert [
        (each.slug, each.opens_at, each.closes_at, each.daily_limit, each.total_limit, each.feedback)
        for each in dataset.phases.all()
    ] == [
        ("development", None, NOW + DAY, 4, 50, "public"),
        ("final", NOW + DAY, NOW + 8 * DAY, 5, 3, "none"),
    ]
    assert [(each.slug, each.phase.slug) for each in dataset.protocols.all()] == [
        ("dev", "development"),
        ("adults", "final"),
        ("children", "final"),
    ]
    assert ages["dev"].truth.load().table["id"].str.starts_with("dev-").all()
    assert not ages["adults"].truth.load().table["id"].str.contains("adults").any()
    assert [str(column) for column in Suite.objects.get().columns.all()] == ["ages/adults", "ages/children"]
    assert outcome.changes == [entry.action for entry in dataset.audit_log.order_by("id")]


def test_applying_twice_changes_nothing(ages):
    ages.apply()
    ages.world.score("ada", ages["dev"])
    before = rows(), stored_files()
    assert ages.apply().changes == []
    assert (rows(), stored_files()) == before


def test_dry_run_tells_what_a_real_one_does_and_leaves_no_trace(ages):
    before = rows(), stored_files()
    rehearsed = ages.apply(dry_run=True)
    assert (rows(), stored_files()) == before

    def without_hashes(outcome):
        return [line.partition(", truth")[0] for line in outcome.changes]

    assert len(rehearsed.changes) > 6
    assert without_hashes(rehearsed) == without_hashes(ages.apply())


MISTAKES = [
    ("slug", None, "slug: This field is required"),
    ("slug", "two words", "slug: "),
    ("aproval", True, "aproval: There is no such key. Did you mean `approval`"),
    ("published", "soon", "published: Give true, false"),
    ("team_size", 0, "team_size: "),
    ("organisers", ["nobody"], "organisers: No account is named nobody"),
    ("protocols", ["dev"], "protocols: Write at most 50 tables"),
    ("protocols.dev", "dev.csv", "protocols.dev: Write it as a table"),
    ("protocols.a b", {}, "protocols.a b: A name has at most 50 letters"),
    ("protocols.dev.kind", "tabel", "protocols.dev.kind: "),
    ("protocols.dev.kind", None, "protocols.dev.kind: A new protocol needs it"),
    ("protocols.dev.path", "gone.csv", "protocols.dev.path: There is no file or folder `gone.csv`"),
    ("protocols.dev.scale", [0], "protocols.dev.scale: "),
    ("protocols.dev.scale", None, "protocols.dev: A sealed regression needs its scale.*\\(`scale`\\)"),
    ("protocols.dev.task", None, "protocols.dev: Give the table's task \\(`task`\\)"),
    ("protocols.dev.primary", "auc", "protocols.dev: `auc` cannot rank these trials. For `primary`"),
    ("protocols.dev.protocol", "ff", "protocols.dev: The files hold main, and no `ff`"),
    ("phases.final.closes", NOW, "phases.final.closes: The close must come after the opening"),
    ("phases.final.closes", NOW.replace(tzinfo=None), "phases.final.closes: Give a time with its zone"),
    ("phases.final.closes", date(2031, 1, 1), "phases.final.closes: Give a time with its zone"),
    ("phases.final.closes", 2031, "phases.final.closes: Give a time with its zone"),
    ("phases.final.total", -1, "phases.final.total: "),
    ("phases.final.total", 2.5, "phases.final.total: "),
    ("phases.final.feedback", "private", "phases.final.feedback: "),
    ("phases.final.protocols", ["adults"], "protocols.children: It is in no phase"),
    ("phases.final.protocols", ["adults", "children", "dev"], "phases.final.protocols: `dev` is named twice"),
    (
        "phases.final.protocols",
        ["adults", "children", "x"],
        "phases.final.protocols: There is no protocol `x`",
    ),
    ("suites.ages-overall.rank_by", "median", "suites.ages-overall.rank_by: "),
    ("suites.ages-overall.protocols", ["adults", "x"], "suites.ages-overall.protocols: There is no protocol"),
    ("suites.ages-overall.columns.dev.weight", 2, "suites.ages-overall.columns.dev: It is not among"),
    ("suites.ages-overall.columns.adults.metric", "auc", "suites.ages-overall: `auc` cannot rank"),
    ("suites.ages-overall.fields.size.type", "big", "suites.ages-overall.fields.size.type: "),
]


@pytest.mark.parametrize(
    ("key", "value", "message"), MISTAKES, ids=[f"{n}-{m[0]}" for n, m in enumerate(MISTAKES)]
)
def test_mistake_names_its_key_and_applies_nothing(ages, key, value, message):
    ages.set(key, value)
    before = rows()
    with pytest.raises(Rejected, match=f"^{message}"):
        ages.apply()
    assert rows() == before


def test_late_mistake_undoes_the_changes_before_it(ages):
    ages.apply()
    before = rows()
    ages.set("phases.development.closes", NOW + 2 * DAY)
    ages.write("adults", table("adults").with_columns(pl.col("label") + 1))
    ages.set("organisers", ["olga", "nobody"])
    with pytest.raises(Rejected, match=r"^organisers"):
        ages.apply(correct=True)
    assert rows() == before


def test_text_that_is_no_toml_is_told_its_line(ages):
    with pytest.raises(Rejected, match=r"not TOML.*line 2"):
        ages.apply(text='slug = "ages"\ntitle = Ages')


def test_changed_truth_needs_correct_and_keeps_results(ages):
    ages.apply()
    submission = ages.world.score("ada", ages["dev"], skill=0.9)
    before, state = ages.world.board(ages["dev"])["results"], rows()
    ages.write("dev", table("dev").with_columns(pl.col("label").reverse()))
    with pytest.raises(
        Rejected, match=r"(?s)28 labels changed.*protocols.dev: The truth differs. Add --correct"
    ):
        ages.apply()
    rehearsed = ages.apply(dry_run=True)
    assert "28 labels changed" in rehearsed.changes[0]
    assert "Add --correct" in rehearsed.notes[0]
    assert rows() == state
    ages.apply(correct=True)
    drain()
    (row,) = ages.world.board(ages["dev"])["results"]
    assert row["submission"] == str(submission.id)
    assert row["metrics"] != before[0]["metrics"]


@pytest.mark.parametrize("changed", ["adults", "children"])
@pytest.mark.parametrize("rule", ["split", "scale", "feedback"])
def test_first_submission_fixes_the_phases_split_scale_and_feedback(ages, rule, changed):
    ages.open_final()

    def change():
        if rule == "split":
            ages.write(changed, table(changed).with_columns(pl.col("split").reverse()))
        elif rule == "scale":
            ages.set(f"protocols.{changed}.scale", [0, 120])
        else:
            ages.set("phases.final.feedback", "public")

    change()
    assert ages.apply(dry_run=True, correct=True).changes
    ages.world.score("ada", ages["adults"])
    key = "phases.final.feedback" if rule == "feedback" else f"protocols.{changed}"
    with pytest.raises(Rejected, match=f"^{key}: The phase final has submissions, so (the|its) {rule}"):
        ages.apply(correct=True)


def test_revealed_phase_cannot_be_reopened(ages):
    ages.close("development")
    assert ages.call("phases/development/reveal/").status_code == 200
    assert ages.apply().changes == []
    for closes in NOW + 3 * DAY, None:
        ages.set("phases.development.closes", closes)
        with pytest.raises(
            Rejected, match=r"^phases.development.closes: .* is revealed, so it cannot be reopened"
        ):
            ages.apply()
    ages.set("phases.development", None)
    ages.set("phases.again.protocols", ["dev"])
    with pytest.raises(Rejected, match=r"^phases.again.protocols: The phase development is revealed"):
        ages.apply()


def test_close_moves_either_way_and_is_logged_and_announced(ages):
    ages.apply()
    assert not ages.dataset.announcements.exists()
    for closes, told in (
        (NOW + 9 * DAY, "the close is now"),
        (NOW + 2 * DAY, "the close is now"),
        (None, "no close"),
    ):
        ages.set("phases.final.closes", closes)
        assert "Edited the phase final: closes_at" in ages.apply().changes[0]
        assert ages["adults"].phase.closes_at == closes
        assert told in ages.dataset.announcements.first().text
    assert ages.dataset.announcements.count() == 3


def test_what_the_file_leaves_out_stays(ages):
    ages.apply()
    ages.file = {"slug": "ages", "phases": {"development": ages.file["phases"]["development"]}}
    outcome = ages.apply()
    assert outcome.changes == []
    assert "The phase final is not in the file, and stays as it is." in outcome.notes


def test_renamed_phase_takes_its_protocols_and_results_along(ages):
    ages.apply()
    ages.world.score("ada", ages["dev"])
    ages.set("phases.practice", ages.file["phases"].pop("development"))
    ages.apply()
    assert {phase.slug for phase in ages.dataset.phases.all()} == {"practice", "final"}
    assert ages.world.rows(ages["dev"]) == [(1, "ada", "Method")]


def test_metric_changes_without_the_truth_and_after_the_close_needs_correct(ages):
    ages.apply()
    ages.world.score("ada", ages["dev"])
    ages.set("protocols.dev", {"primary": "MAE"})
    ages.apply()
    drain()
    assert ages["dev"].truth.primary == "mae"
    ages.close("development")
    ages.set("protocols.dev.primary", "rmse")
    with pytest.raises(Rejected, match="Another metric ranks a closed contest anew"):
        ages.apply()
    ages.set("protocols.dev.scale", [0, 120])
    with pytest.raises(Rejected, match=r"^protocols.dev.scale: To change it, give the protocol's `path` too"):
        ages.apply(correct=True)


def test_exported_file_changes_nothing_here_and_makes_the_same_elsewhere(ages):
    ages.set("title", 'Ages "2027" \\ é')
    ages.set("terms", "Be fair.\n'''\n[phases.x]")
    ages.set("suites.ages-overall.columns.adults", {"weight": 2, "metric": "PC", "heading": "Grown"})
    ages.set("suites.ages-overall.fields.size", {"title": "Size", "type": "number", "required": True})
    ages.apply()
    exported = ages.world.browser(ages.olga).get("/organise/datasets/ages/challenge.toml").getvalue().decode()
    assert exported == ages.call("challenge.toml", "get").getvalue().decode()
    assert ages.apply(text=exported).changes == []
    copy = exported.replace('"ages"', '"copy"').replace("ages-overall", "copy-overall")
    ages.apply(text=copy)
    assert tomllib.loads(challenge_file(Dataset.objects.get(slug="copy"))) == tomllib.loads(copy)
    assert tomllib.loads(copy)["terms"] == ages.file["terms"]


@pytest.mark.parametrize("make", ["pairs", "challenge"])
def test_dataset_from_a_plain_import_exports_a_file_that_changes_nothing(ages, make):
    dataset = getattr(ages.world, make)(organiser=ages.olga).dataset
    file = tomllib.loads(challenge_file(dataset))
    for protocol in file["protocols"].values():
        del protocol["path"]
    ages.file = file
    assert ages.apply().changes == []


def test_suite_of_another_dataset_is_not_taken_over(ages):
    ages.apply()
    ages.set("slug", "other")
    with pytest.raises(Rejected, match=r"^suites.ages-overall: A suite of other datasets has this name"):
        ages.apply()


def test_only_its_organisers_apply_a_file_through_the_api(ages):
    def post(user):
        with ages.save().open("rb") as file:
            return ages.world.script(user).post("/api/v1/challenges/", {"challenge": file})

    assert post(ages.world.user("ada")).status_code == 403
    ages.apply()
    refused = post(ages.world.user("rival", is_organiser=True))
    assert (refused.status_code, refused.json()["detail"][:5]) == (403, "slug:")
    started = post(ages.olga).json()
    drain()
    address = f"/api/v1/imports/{started['id']}/"
    assert ages.world.script(ages.world.user("rival")).get(address).status_code == 404
    assert ages.world.script(ages.olga).get(address).json()["messages"] == [
        "protocols.dev.path: There is no file or folder `dev.csv`. "
        "Leave `path` out to keep the truth that it has."
    ]
