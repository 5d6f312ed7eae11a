import io
import re
import zipfile
from html import unescape
from urllib.parse import urljoin

import pytest
from django.core.cache import caches
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmark.models import Phase
from evaluation.organiser import reveals
from facebench.synthetic import datasets
from leaderboard.views import pages
from tests.pages import Page
from tests.world import drain

HOSTILE = '<script>alert("$x")</script>'


def test_each_pages_query_count_is_pinned_and_does_not_grow_with_the_rows(world):
    user = world.user("lab0", is_organiser=True)
    protocol = world.load(datasets.write_lfw(world.folder, folds=2, pairs=20), organiser=user)
    a, b = (world.score("lab0", protocol, name=name, seed=seed) for seed, name in enumerate("ab"))
    board, organise = protocol.get_absolute_url(), "/organise" + protocol.dataset.get_absolute_url()
    pinned = {
        "/": 12,
        protocol.dataset.get_absolute_url(): 18,
        protocol.dataset.get_absolute_url() + "team/": 6,
        board: 15,
        board + "submit/": 6,
        board + "board.csv": 11,
        f"/api/v1{board}leaderboard/": 12,
        "/api/v1/datasets/": 9,
        "/api/v1/submissions/": 4,
        a.get_absolute_url(): 12,
        a.get_absolute_url() + "edit/": 5,
        f"/compare/?a={a.id}&b={b.id}": 9,
        "/submissions/": 8,
        "/account/": 6,
        "/organise/": 7,
        organise: 16,
        organise + "entrants/": 8,
        organise + "log/": 5,
        f"/organise{board}results/": 10,
    }
    browser = world.browser(user)
    browser.get(f"/compare/?a={a.id}&b={b.id}")

    def count(address):
        caches["boards"].clear()
        with CaptureQueriesContext(connection) as queries:
            assert browser.get(address).status_code == 200
        return len(queries)

    assert {address: count(address) for address in pinned} == pinned
    for seed in range(8):
        world.score(f"lab{seed % 4}", protocol, name=f"More {seed}", seed=seed)
    assert {address: count(address) for address in pinned} == pinned


@pytest.mark.slow
def test_every_board_of_every_task_has_pages_whose_plots_all_draw(world):
    seen = set()
    writers = [
        datasets.write_scut(world.folder, images=110),
        datasets.write_fgnet(world.folder, subjects=20),
        datasets.write_mirror(world.folder, subjects=4, angles=1),
    ]
    browser = world.browser()
    for protocol in (found for demo in writers for found in world.load(demo).dataset.protocols.all()):
        if protocol.truth.brief.task in seen:
            continue
        seen.add(protocol.truth.brief.task)
        a, b = (world.score("lab", protocol, name=f"{HOSTILE} {seed}", seed=seed) for seed in range(2))
        for page in (protocol.get_absolute_url(), a.get_absolute_url(), f"/compare/?a={a.id}&b={b.id}"):
            text = browser.get(page).text
            assert "<script>alert" not in text
            assert "&lt;script&gt;" in text
            plots = re.findall(r'<img src="(plots/[^"]+)"', text)
            assert plots
            for plot in plots:
                assert b"<svg" in browser.get(urljoin(page, unescape(plot))).content, plot
    assert len(seen) == 5


def test_result_and_report_card_name_the_worst_cell(world):
    submission = world.score("lab", world.pairs())
    result = world.browser().get(f"/api/v1/submissions/{submission.id}/").json()["result"]
    cells = [part for part in result["slices"] if part["by"] == "impairment_level"]
    accuracies = {part["value"]: part["metrics"]["accuracy"]["value"] for part in cells}
    worst = dict(zip(*result["series"]["worst_slices"].values(), strict=True))["impairment_level"]
    assert accuracies[worst] < sorted(accuracies.values())[len(cells) // 4]
    page = world.browser().get(submission.get_absolute_url()).text
    assert (
        result["slice_names"]["impairment_level"][worst]
        in page.split("Where it does worst")[2].split("</table>")[0]
    )


def test_plot_comes_in_every_format_with_its_data(world):
    address = world.score("lab", world.pairs()).get_absolute_url() + "plots/roc."
    beginnings = {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF", "csv": b"method,far,tar"}
    for ending, beginning in beginnings.items():
        assert world.browser().get(address + ending).content.startswith(beginning)
    assert world.browser().get(address + "exe").status_code == 404


def test_comparison_is_a_minus_b_with_a_verdict(world):
    protocol = world.ratings()
    weak, strong = (
        world.score("x", protocol, name="Weak", skill=0),
        world.score("y", protocol, name="Strong", skill=1),
    )
    values = {row["name"]: row["metrics"]["pc"]["value"] for row in world.board(protocol)["results"]}
    answer = world.browser().get("/api/v1/compare/", {"a": weak.id, "b": strong.id}).json()
    pc = answer["metrics"]["pc"]
    assert pc["difference"] == pytest.approx(values["Weak"] - values["Strong"])
    assert pc["ci"][0] < pc["difference"] < pc["ci"][1] < 0
    assert answer["verdict"].startswith("Strong is better than Weak")
    same = world.browser().get("/api/v1/compare/", {"a": weak.id, "b": weak.id}).json()
    assert "cannot tell" in same["verdict"]


def test_comparison_needs_two_visible_submissions_to_one_protocol(world):
    ratings = world.ratings()
    a = world.score("lab", ratings)
    others = {400: world.score("lab", world.pairs()), 404: world.score("lab", ratings, private=True)}
    for status, b in others.items():
        assert world.browser().get("/api/v1/compare/", {"a": a.id, "b": b.id}).status_code == status


def test_own_private_submissions_are_offered_for_comparison_to_their_team_alone(world):
    protocol = world.ratings()
    public, private = world.score("lab", protocol), world.score("lab", protocol, private=True)
    assert str(private.id) in world.browser(public.user).get(public.get_absolute_url()).text
    assert str(private.id) not in world.browser(world.user("rival")).get(public.get_absolute_url()).text


@pytest.mark.slow
def test_bundle_is_named_safely_and_holds_the_hashes(world):
    submission = world.score("lab", world.ratings(), name='../a"b; é')
    response = world.browser().get(submission.get_absolute_url() + "bundle.zip")
    assert response["Content-Disposition"] == 'attachment; filename="a-b-e.zip"'
    main = zipfile.ZipFile(io.BytesIO(response.content)).read("main.tex").decode()
    assert submission.file_digest in main
    assert submission.truth.digest in main


def test_home_page_is_paged_and_searched(world, monkeypatch):
    monkeypatch.setattr(pages, "HOME_DATASETS", 2)
    titles = [protocol.dataset.title for protocol in (world.pairs(), world.ratings(), world.challenge())]

    def listed(**query):
        text = world.browser().get("/", query).text
        return [title for title in titles if f">{title}</a>" in text]

    assert (listed(), listed(page=2)) == (titles[:2], titles[2:])
    assert listed(q="DEMO-CHALL") == titles[2:]
    assert "No dataset matches" in world.browser().get("/", {"q": "none"}).text


def test_after_the_reveal_no_page_says_sealed_and_links_keep_the_split(world):
    olga = world.user("olga")
    protocol = world.challenge(organiser=olga)
    a, b = (world.score(team, protocol, seed=seed) for seed, team in enumerate("ab"))
    browser, board = world.browser(), protocol.get_absolute_url()
    assert ">sealed<" in browser.get("/").text
    Phase.objects.update(closes_at=timezone.now())
    reveals.reveal(protocol.phase, olga)
    assert re.findall(">(sealed|revealed)<", browser.get("/").text) == ["revealed"]
    assert ", revealed" in browser.get(protocol.dataset.get_absolute_url()).text
    assert f'"{board}?split=public">Show all' in browser.get(board + "?split=public&q=none").text
    address = f"/compare/?a={a.id}&b={b.id}&split=private"
    browser.get(address)
    drain()
    links = Page(browser.get(address)).links
    assert {f"{each.get_absolute_url()}?split=private" for each in (protocol, a, b)} <= set(links)


def test_home_and_dataset_pages_name_protocols_by_title_and_exports_keep_the_slug(world):
    protocol = world.pairs()
    world.score("lab", protocol)
    get, dataset = world.browser().get, protocol.dataset.get_absolute_url()
    assert f">{protocol.title}</a>" in get("/").text
    assert f">{protocol.slug}<" not in get("/").text
    assert f">{protocol.title}: Accuracy (%)<" in get(dataset).text
    assert get(dataset + "matrix.json").json()["columns"][2] == f"{protocol.slug} Accuracy"


def test_empty_pages_say_what_to_do(world):
    assert "facebench import" in world.browser().get("/").text
    protocol = world.pairs()
    assert "Be the first" in world.browser().get(protocol.get_absolute_url()).text
    missing = world.browser().get("/datasets/none/")
    assert (missing.status_code, "See the datasets" in missing.text) == (404, True)
