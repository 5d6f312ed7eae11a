"""A track's declared fields, from the upload to the board."""

import csv
import io
import json
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmark.declared_fields import fields_from
from benchmark.models import Suite, SuiteColumn
from evaluation.models import Submission
from evaluation.submissions.erasing import erase_account
from evaluation.suites.defining import save_suite
from facebench.tables.problems import Rejected
from tests.leaderboard.suites.scene import get, rows, table
from tests.pages import form_on
from tests.world import api, drain, fresh, scores

PARAMETERS = {"title": "Parameters (M)", "type": "number", "required": True}
TRAINING = {"title": "Training data", "type": "choice", "choices": ["synthetic", "real"]}
FIELDS = {"parameters": PARAMETERS, "training": TRAINING, "backbone": {"title": "Backbone"}}


def track(*protocols, slug="all", fields=FIELDS, actor=None):
    suite = Suite.objects.filter(slug=slug).first() or Suite(slug=slug, title="Light")
    save_suite(suite, [SuiteColumn(protocol=fresh(each)) for each in protocols], actor, fields_from(fields))


@pytest.fixture
def olga(world):
    return world.user("olga", is_organiser=True)


@pytest.fixture
def contest(world, olga):
    protocol = table(world, "contest", sealed=True, organiser=olga)
    track(protocol)
    return protocol


@pytest.fixture
def field(world, contest):
    """Three teams, the best first."""
    declared = [
        {"parameters": 65, "training": "real", "backbone": "ResNet-100"},
        {"parameters": 2, "training": "synthetic", "backbone": "MobileFaceNet"},
        {"parameters": 0.5},
    ]
    return [
        world.score(team, contest, skill=skill, declared=each)
        for team, skill, each in zip("abc", (0.9, 0.6, 0.3), declared, strict=True)
    ]


def patch(client, address, **declared):
    return client.patch(address, {"declared": declared}, content_type="application/json")


def mend(world, submission, **declared):
    return patch(world.script(submission.user), f"/api/v1/submissions/{submission.id}/", **declared)


def close(protocol):
    protocol.dataset.phases.update(closes_at=timezone.now() - timedelta(seconds=1))


@pytest.mark.parametrize(
    "sent",
    [
        {"declared.parameters": "0", "declared.training": "Real", "declared.backbone": ""},
        {"declared": json.dumps({"parameters": 0, "training": "real"})},
    ],
)
def test_rest_takes_what_the_protocol_says_it_asks_for(world, contest, sent):
    asked = world.browser().get(api(contest)).json()["declares"]
    assert [(each["key"], each["required"]) for each in asked][:2] == [
        ("parameters", True),
        ("training", False),
    ]
    answer = world.post(world.user("lab", contest), contest, **sent).json()
    drain()
    assert answer["declared"] == {"parameters": 0, "training": "real"}
    assert rows(world)[0]["declared"] == answer["declared"] | {"backbone": None}


def test_a_wrong_declaration_names_its_field_and_spends_nothing(world, contest):
    lab, right = world.user("lab", contest), {"declared.parameters": 1}
    mistakes = [
        ({}, "declare: Parameters (M) (`parameters`, a number)"),
        ({"declared.parameters": "1.2M"}, "`1.2M` is not a number"),
        (right | {"declared.training": "both"}, "not one of `synthetic`, `real`"),
        (right | {"declared.flops": 1}, "asks for `flops`. Choose from `parameters`"),
        (right | {"declared.backbone": "x" * 201}, "at most 200"),
        (right | {"declared.backbone": "two\nlines"}, "on one line"),
        ({"declared": '{"parameters": [1]}'}, "Give a number"),
        ({"declared": '{"parameters": NaN}'}, "not a number"),
        ({"declared": "parameters=1"}, "Expected a dictionary"),
    ]
    for sent, cause in mistakes:
        answer = world.post(lab, contest, **sent)
        assert (answer.status_code, cause in answer.json()["detail"]) == (400, True), answer.text
    assert not Submission.objects.exists()
    assert world.post(lab, contest, ending="checks/").status_code == 202


def test_the_form_asks_and_the_edit_page_mends(world, contest):
    browser = world.browser(world.user("lab", contest))
    form = form_on(browser, f"{contest.get_absolute_url()}submit/", "Submit")
    assert ["required" in form.inputs[f"declared.{key}"] for key in FIELDS] == [True, False, False]

    def send(**declared):
        file = SimpleUploadedFile("scores.csv", scores(contest))
        return form.post(browser, name="Net", file=file, **{f"declared.{k}": v for k, v in declared.items()})

    assert send(training="real").status_code == 400
    page = send(parameters="1.50", training="real").url
    drain()
    edit = form_on(browser, f"{page}edit/", "Save")
    assert edit.values["declared.parameters"] == ["1.5"]
    edit.post(browser, **{"declared.parameters": 3, "declared.training": ""})
    assert rows(world)[0]["declared"] == {"parameters": 3, "training": None, "backbone": None}


def test_the_copy_ready_lines_name_the_required_fields(world, contest):
    page = world.browser().get(f"{contest.get_absolute_url()}submit/").text
    for words in (
        "--declare parameters=NUMBER",
        "-F declared.parameters=NUMBER \\",
        '"declared.parameters": NUMBER}',
    ):
        assert words in page
    assert "training=" not in page


def test_filters_choose_rows_and_change_no_rank(world, field):
    def shown(**query):
        return [(row["rank"], row["team"]) for row in rows(world, **query)]

    assert shown(**{"max.parameters": 2}) == [(2, "b"), (3, "c")]
    assert shown(**{"max.parameters": 0}) == []
    assert shown(**{"declared.training": "synthetic", "max.parameters": ""}) == [(2, "b")]
    assert shown(**{"declared.backbone": "resnet"}) == [(1, "a")]
    for wrong in [
        {"max.parameters": "few"},
        {"declared.training": "both"},
        {"max.training": 1},
        {"max.x": 1},
    ]:
        assert get(world, **wrong).status_code == 400


def test_exports_hold_the_fields_and_name_the_filter(world, field):
    def export(format):
        return world.browser().get(f"/suites/all/board.{format}", {"max.parameters": 2}).text

    first, second = csv.DictReader(io.StringIO(export("csv")))
    assert [first[each] for each in ("Rank", "Parameters (M)", "Training data")] == ["2", "2.0", "synthetic"]
    assert (second["Backbone"], "Parameters (M) is at most 2." in second["Selection"]) == ("", True)
    assert json.loads(export("json"))["rows"][1][-3:] == [0.5, None, None]
    assert all("MobileFaceNet" in export(each) and "ResNet" not in export(each) for each in ("md", "tex"))


def test_users_text_stays_text(world, olga, contest):
    text = '=<b>1</b> & "\\input{x}|'
    track(contest, fields={"a": {"title": text, "description": text}, "b": {"choices": [text]}})
    own = world.score("lab", contest, declared={"a": text, "b": text})
    pages = ["/suites/all/", own.get_absolute_url(), f"{own.get_absolute_url()}edit/"]
    pages += [contest.dataset.get_absolute_url(), f"{contest.get_absolute_url()}submit/"]
    managed = ["/organise/suites/all/edit/", f"/organise{contest.get_absolute_url()}results/"]
    for viewer, address in [*((own.user, each) for each in pages), *((olga, each) for each in managed)]:
        page = world.browser(viewer).get(address).text
        assert ("&lt;b&gt;1" in page, "<b>1" in page) == (True, False), address
    heading, row = csv.reader(io.StringIO(world.browser().get("/suites/all/board.csv").text))
    assert (heading.count(f"'{text}"), row.count(f"'{text}")) == (1, 2)
    assert "\\input{x}" not in world.browser().get("/suites/all/board.tex").text


def test_a_field_that_comes_later_moves_no_rank_and_can_be_filled_in(world, contest, field):
    track(contest, fields=FIELDS | {"flops": {"type": "number", "required": True}})
    assert [(row["rank"], row["declared"]["flops"]) for row in rows(world)] == [
        (1, None),
        (2, None),
        (3, None),
    ]
    assert rows(world, **{"max.flops": 9}) == []
    assert mend(world, field[1], training="real").status_code == 200
    assert mend(world, field[1], flops=4).status_code == 200
    assert [row["team"] for row in rows(world, **{"max.flops": 9})] == ["b"]
    assert mend(world, field[1], flops=None).status_code == 400


def test_a_field_that_is_taken_out_is_shown_nowhere_and_keeps_its_values(world, contest, field):
    track(contest, fields={})
    for address in ("/suites/all/", field[0].get_absolute_url(), f"/api/v1/submissions/{field[0].id}/"):
        assert "ResNet" not in world.browser().get(address).text
    track(contest)
    assert rows(world)[0]["declared"]["backbone"] == "ResNet-100"


def test_after_the_close_a_team_only_fills_in_and_the_organiser_changes_on_record(
    world, olga, contest, field
):
    close(contest)
    assert mend(world, field[2], parameters=0.5, training="real").status_code == 200
    assert [mend(world, field[2], training=each).status_code for each in ("synthetic", None)] == [403, 403]
    address = f"/api/v1/datasets/contest/submissions/{field[2].id}/declared/"
    assert patch(world.script(field[2].user), address, parameters=9).status_code == 404
    assert patch(world.script(olga), address, parameters=9).json()["declared"]["parameters"] == 9
    assert "parameters from “0.5” to “9”" in contest.dataset.audit_log.first().action
    browser = world.browser(olga)
    form_on(browser, address.replace("/api/v1", "/organise"), "Save").post(
        browser, **{"declared.backbone": "ViT"}
    )
    assert rows(world)[2]["declared"] == {"parameters": 9, "training": "real", "backbone": "ViT"}


def test_a_protocol_in_two_tracks_asks_once_for_what_both_want(world, contest):
    wider = TRAINING | {"choices": ["real", "both"], "required": True}
    track(contest, slug="other", fields={"training": wider})
    lab, sent = world.user("lab", contest), {"declared.parameters": 1}
    assert "`synthetic`, `real`, `both`" in world.post(lab, contest, **sent).json()["detail"]
    world.post(lab, contest, **sent, **{"declared.training": "both"})
    drain()
    assert rows(world, slug="other")[0]["declared"] == {"training": "both"}
    with pytest.raises(
        Rejected, match="all shares a protocol with this one, and asks for `parameters` as a n"
    ):
        track(contest, slug="other", fields={"parameters": {"type": "text"}})


def test_a_row_of_several_submissions_passes_a_filter_only_if_all_do(world):
    first, second = world.ratings().dataset.protocols.all()[:2]
    track(first, second)
    world.score("lab", first, declared={"parameters": 1, "training": "synthetic", "backbone": "A"})
    world.score("lab", second, declared={"parameters": 60, "training": "real"})
    assert rows(world)[0]["declared"] == {"parameters": 60, "training": "synthetic / real", "backbone": None}
    assert rows(world, **{"max.parameters": 2}) == rows(world, **{"declared.training": "synthetic"}) == []


def test_only_a_datasets_organisers_ask_its_entrants_for_fields(world, olga):
    a, b = table(world, "a", organiser=olga), table(world, "b", organiser=olga)
    with pytest.raises(Rejected, match="within one dataset"):
        track(a, b, actor=olga)
    with pytest.raises(Rejected, match="Only the organisers of a"):
        track(a, actor=world.user("other", is_organiser=True))
    track(a, actor=olga)
    assert "asks for parameters (`Parameters (M)`, number, required)" in a.dataset.audit_log.first().action


def test_the_suites_form_adds_changes_and_removes_fields(world, olga, contest):
    browser = world.browser(olga)
    stale = form_on(browser, "/organise/suites/all/edit/", "Save")

    def send(**fields):
        return form_on(browser, "/organise/suites/all/edit/", "Save").post(browser, **fields)

    assert "List the choices." in send(**{"new-1-title": "Data", "new-1-type": "choice"}).text
    assert "Two fields have the key" in send(**{"new-1-title": "Parameters"}).text
    new = {"new-2-title": "FLOPs (G)", "new-2-required": "on", "field-backbone-remove": "on"}
    send(**new, **{"field-training-choices": "real\r\nsynthetic, mostly\r\n\r\n"})
    stale.post(browser, **{"field-parameters-required": None})
    assert Suite.objects.get(slug="all").fields == fields_from(
        {
            "parameters": PARAMETERS | {"required": False},
            "training": TRAINING | {"choices": ["real", "synthetic, mostly"]},
            "flops-g": {"title": "FLOPs (G)", "type": "number", "required": True},
        }
    )


def test_the_export_of_everything_holds_what_was_declared(world, olga, contest, field):
    packed = world.browser(olga).get("/organise/datasets/contest/everything.zip").getvalue()
    table = csv.DictReader(io.StringIO(zipfile.ZipFile(io.BytesIO(packed)).read("submissions.csv").decode()))
    assert [json.loads(row["declared"])["parameters"] for row in table] == [65, 2, 0.5]


def test_deleting_an_account_deletes_what_it_declared(world, contest, field):
    close(contest)
    erase_account(field[0].user)
    assert (rows(world)[0]["rank"], set(rows(world)[0]["declared"].values())) == (1, {None})
