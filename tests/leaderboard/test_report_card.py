import re
from html import unescape

import numpy as np
import polars as pl
import pytest

from evaluation.models import Submission
from evaluation.results.scoring import BY_HEADING, scored
from facebench.datasets.spec import ImportOptions
from facebench.synthetic import datasets
from facebench.synthetic.datasets import DemoDataset
from facebench.synthetic.predictions import embeddings


def card(world, submission):
    return world.browser().get(submission.get_absolute_url()).text


def tiles(page):
    return re.findall(r"<dt title=[^>]+>([^<]+)</dt>", page)


def section(page, title):
    """The rows of the table under this heading, and its footnote."""
    body = page.split(f">{title}</h2>")[1].split("<h2")[0]
    cells = (re.findall(r"<t[dh][ >].*?</t[dh]>", row) for row in body.split("<tr>")[1:])
    rows = [[unescape(re.sub("<[^>]+>", "", cell)) for cell in row] for row in cells]
    return rows, unescape(body.split("</table>")[1])


def table(world, task, columns, **choices):
    pl.DataFrame(columns).write_csv(path := world.folder / "truth.csv")
    return world.load(DemoDataset("table", "own", "Own", (path,), ImportOptions(task=task)), **choices)


def answers(heading, values):
    return pl.DataFrame({"id": [f"t{n}" for n in range(len(values))], heading: values}).write_csv().encode()


def ids(count):
    return [f"t{n}" for n in range(count)]


def test_every_tasks_card_leads_with_its_primary_metric_and_has_one_legend(world):
    demos = [
        datasets.write_scut(world.folder, images=110),
        datasets.write_lfw(world.folder, folds=2, pairs=40),
        datasets.write_mirror(world.folder, subjects=4, angles=1),
    ]
    tasks = {
        each.truth.task.name: each for demo in demos for each in world.load(demo).dataset.protocols.all()
    }
    legends = {}
    for name, protocol in tasks.items():
        page = card(world, world.score("lab", protocol))
        primary = protocol.truth.task.metric(protocol.truth.primary)
        assert re.findall(r'class="main"><dt[^>]+>([^<(]+?) ?[<(]', page) == [primary.title]
        assert tiles(page)[0].startswith(primary.title)
        (legends[name],) = re.findall(r"Brackets give 95% intervals\. ([^<]+)", page)
    assert legends == {
        "regression": "Higher is better for PC, Spearman and Kendall; lower for MAE and RMSE.",
        "classification": "Higher is better.",
        "distribution": "Higher is better for Cosine and Intersection; "
        "lower for KL, Chebyshev, Clark and Canberra.",
        "verification": "Higher is better for Accuracy, AUC and TAR; "
        "lower for EER, FMR, FNMR and Failure rate.",
        "identification": "Higher is better.",
    }


@pytest.mark.parametrize(
    ("primary", "expected"),
    [("accuracy", ["FMR (%)", "FNMR (%)"]), ("tar", ["True accept rate (%)", "FMR (%)"])],
)
def test_no_tile_is_the_complement_of_another(world, primary, expected):
    shown = tiles(card(world, world.score("lab", world.pairs(primary=primary))))
    assert [title for title in shown if title.startswith(("True", "FMR", "FNMR"))] == expected


def test_a_sealed_card_gives_the_direction_of_its_one_value(world):
    page = card(world, world.score("lab", world.challenge(primary="mae")))
    assert (tiles(page), "Lower is better." in page, "Brackets" in page) == (["MAE"], True, False)


@pytest.fixture
def angles(world):
    genuine = np.arange(200) % 2 == 0
    columns = {"id": ids(200), "label": genuine, "fold": np.arange(200) // 100 + 1}
    distances = np.random.default_rng(0).normal(np.where(genuine, 50, 80), 5)
    distances[0] = 105
    return world.score("lab", table(world, "verification", columns), answers("distance", distances))


def test_a_distance_is_shown_as_the_file_gave_it_to_every_visitor(world, angles):
    page = card(world, angles)
    assert section(page, "The worst trials")[0][:2] == [["Id", "Distance", "Genuine"], ["t0", "105", "yes"]]
    assert re.fullmatch(r"6\d\.\d+ or less .*", section(page, "Thresholds")[0][1][1])
    assert tiles(page)[-1] == "Mean genuine distance"
    board = world.browser().get(angles.protocol.get_absolute_url(), {"sort": "mean_genuine"}).text
    assert not re.search(r"[>\[ ]-\d", page.split("<main")[1] + board.split("<tbody")[1].split("</table>")[0])


def test_an_upload_of_euclidean_embeddings_has_one_legend_and_cards_with_distances(world):
    protocol = world.load(datasets.write_image_list(world.folder, subjects=80), sealed=False)
    vectors = embeddings(protocol.truth.load(), skill=0.5, seed=0)
    sent = world.embedded("lab", protocol, vectors, metric="euclidean")
    pairs = sent["all-pairs"]
    upload = world.browser(pairs.user).get(pairs.upload_url).text
    assert upload.count("Brackets give 95% intervals. Higher is better.") == 1
    for submission in sent.values():
        page = card(world, submission)
        assert re.search(r'class="main"><dt[^>]+>([^<]+)', page)[1] in upload
        assert not re.search(r"[>\[ ]-\d", page.split("<main")[1])
    assert section(card(world, pairs), "The worst trials")[0][0][:2] == ["Image a", "Distance"]


@pytest.mark.parametrize("stored", [{"polarity": "distance"}, {"notes": [BY_HEADING]}])
def test_an_entry_of_format_1_regains_its_distances(angles, stored):
    Submission.objects.update(read_as=None, **stored)
    (result,) = scored(Submission.objects.get(), angles.truth)
    assert result.series["worst"]["distance"][0] == 105


def test_the_worst_slice_is_the_weak_one_and_not_two_unlucky_trials(world):
    sites = np.repeat(["unlucky", "weak", "usual"], [2, 200, 1000])
    labels = np.resize(["cat", "dog"], len(sites))
    wrong = (np.arange(len(sites)) < 52) | (np.arange(len(sites)) % 25 == 0)
    protocol = table(world, "classification", {"id": ids(len(sites)), "label": labels, "slice_site": sites})
    submission = world.score("lab", protocol, answers("class", np.where(wrong, np.roll(labels, 1), labels)))
    rows, footnote = section(card(world, submission), "Where it does worst")
    assert [row[0] for row in rows[1:]] == ["site: weak"]
    assert "beats the overall" not in footnote


def test_a_worst_slice_above_the_overall_value_is_explained(world):
    """The folds' ratings lie far apart, so pooling them raises the correlation."""
    random, fold = np.random.default_rng(0), np.arange(200) // 100 + 1
    ratings = 10 * fold + random.normal(size=200)
    slices = {"slice_site": np.resize(["north", "south"], 200), "slice_camera": "phone"}
    protocol = table(world, "regression", {"id": ids(200), "label": ratings, "fold": fold} | slices)
    submission = world.score("lab", protocol, answers("score", ratings + random.normal(size=200)))
    overall = world.board(protocol)["results"][0]["metrics"]["pc"]["value"]
    (_, *rows), footnote = section(card(world, submission), "Where it does worst")
    # An only slice is no weakness.
    assert [row[0].partition(":")[0] for row in rows] == ["site"]
    assert float(rows[0][1].split()[0]) > overall
    assert f"beats the overall {overall:.4f}" in footnote
    assert "pools its folds, while the overall value is the mean of the folds" in footnote


def test_a_sealed_card_of_all_pairs_counts_images(world):
    demo = datasets.write_image_list(world.folder, subjects=150)
    protocol = world.load(demo)
    vectors = embeddings(protocol.truth.load(), skill=0.5, seed=0)
    assert "600 images." in card(world, world.embedded("lab", protocol, vectors)["all-pairs"])
