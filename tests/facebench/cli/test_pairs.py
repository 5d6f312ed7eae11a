import polars as pl
import pytest
from click.testing import CliRunner

from facebench.cli.main import main
from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions

IMAGES = [(f"s{one}/{number}.jpg", f"s{one}") for one in range(40) for number in range(1 + one % 7)]


def run(*arguments):
    return CliRunner().invoke(main, ["pairs", *map(str, arguments)], catch_exceptions=False)


def listing(folder, rows=IMAGES, header="image,subject"):
    path = folder / "images.csv"
    path.write_text("\n".join([header, *map(",".join, rows)]) + "\n")
    return path


def by_image(table):
    return pl.concat(
        table.select("label", "fold", "split", image=f"image_{side}", subject=f"subject_{side}")
        for side in "ab"
    )


def test_each_image_is_in_one_pair_only(tmp_path):
    table = pl.read_csv(run(listing(tmp_path)).stdout_bytes)
    assert ((table["subject_a"] == table["subject_b"]) == (table["label"] == 1)).all()
    assert set(by_image(table).select("image", "subject").rows()) <= set(IMAGES)
    assert by_image(table)["image"].is_unique().all()
    assert table["label"].mean() == 0.5


@pytest.mark.parametrize(("subjects", "each"), [(16, 2), (8, 4), (9, 30), (25, 3), (40, 2), (40, 10)])
def test_few_images_give_both_labels_in_each_fold_of_each_split(tmp_path, subjects, each):
    rows = [(f"s{one}/{number}.jpg", f"s{one}") for one in range(subjects) for number in range(each)]
    table = pl.read_csv(run(listing(tmp_path, rows)).stdout_bytes)
    assert table.n_unique(["split", "fold", "label"]) == 4 * table["fold"].max() >= 8
    assert by_image(table)["image"].is_unique().all()


def test_lfws_people_give_even_folds_and_splits_that_share_no_subject(data, tmp_path):
    result = run(data / "lfw/people.txt", "--pairs", 2400, "--out", tmp_path / "truth.csv")
    assert "2,400 pairs (720 public)" in result.stderr
    table = pl.read_csv(tmp_path / "truth.csv")
    assert set(table.group_by("split", "fold", "label").len().select("split", "len").rows()) == {
        ("public", 36),
        ("private", 84),
    }
    images = by_image(table)
    assert images.n_unique(["subject", "split", "fold"]) == images["subject"].n_unique()
    # Neither a subject's fame nor a second pair of the same two subjects hints at a label.
    often = images.filter(pl.len().over("subject") > 2)
    assert often["label"].mean() == pytest.approx(0.5, abs=0.05)
    impostors = table.filter(label=0).select(pl.concat_list("subject_a", "subject_b").list.sort())
    assert impostors.n_unique() > 0.9 * len(impostors)
    published = read_dataset("lfw", [data / "lfw/pairs.txt"], ImportOptions()).protocols[0].truth.table
    assert len(set(images["image"]) & set(published["image_a"])) > 500


def test_the_seed_alone_decides_the_list(tmp_path):
    first, other = (run(listing(tmp_path), "--seed", seed).stdout for seed in (1, 2))
    repeated = listing(tmp_path, IMAGES[::-1] + IMAGES[:5], "File Name,Person")
    assert run(repeated, "--seed", 1).stdout == first != other


def test_a_folder_gives_the_same_list_as_its_table(tmp_path):
    folder = tmp_path / "photos"
    for name in [*dict(IMAGES), "s1/._0.jpg", "s2/Thumbs.db", "README.txt"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    assert run(folder).stdout == run(listing(tmp_path)).stdout != ""
    (folder / "s1/video").mkdir()
    (folder / "s1/video/frame.jpg").touch()
    assert "s1/video/frame.jpg" in run(folder).stderr


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([("a.jpg", "x"), ("a.jpg", "y")], [], "line 3: `a.jpg` under `image` has another subject"),
        ([("a.jpg", "x"), ("b.jpg", "X")], [], "line 3: `X` under `subject` differs"),
        ([("a.jpg", "x"), ("b.jpg", "")], [], "line 3: An empty cell"),
        (IMAGES[:20], [], "2 folds need 16"),
        (IMAGES, ["--folds", 10], "lower --folds"),
        (IMAGES, ["--pairs", 6000], "not 6,000"),
        (IMAGES, ["--pairs", 50], "steps of 4"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_old_list(tmp_path, rows, options, message):
    out = tmp_path / "truth.csv"
    out.write_text("earlier")
    result = run(listing(tmp_path, rows), "--out", out, *options)
    assert (result.exit_code, out.read_text()) == (1, "earlier")
    assert message in result.stderr
