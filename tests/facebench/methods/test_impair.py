import io
from collections import Counter

import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy.ndimage import correlate

import facebench
from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.methods.impairments import impaired, jpeg_2000
from facebench.synthetic.datasets import write_qlfw
from facebench.tables.problems import Rejected


@pytest.fixture
def face(pattern, save, tmp_path):
    values = pattern(0, size=(160, 160))[:, :, None] / 2 + pattern(1, size=(160, 160, 3)) / 8
    return Image.open(save(tmp_path / "face.png", values))


def version(image, name):
    return Image.open(io.BytesIO(impaired(image, name, 0)))


def error(image, name):
    return np.std(np.asarray(version(image, name), float) - np.asarray(image))


@pytest.mark.parametrize("code", ["j2", "jp", "wn", "gb"])
def test_each_level_is_worse_than_the_last(face, code):
    errors = [error(face, name) for name in ("or_0", *(f"{code}_{level}" for level in range(1, 5)))]
    assert errors == sorted(set(errors))
    assert errors[0] < 1


def test_noise_bit_rates_and_blur_are_as_published(face):
    assert [error(face, "wn_1"), error(face, "wn_4")] == pytest.approx([5, 40], rel=0.03)
    for rate in (1, 0.15):
        assert 8 * len(jpeg_2000(face, rate)) / 160**2 == pytest.approx(rate, rel=0.1)
    line = np.exp(-(np.arange(-4, 5) ** 2) / (2 * 8**2))
    kernel = np.outer(line, line)[:, :, None] / line.sum() ** 2
    expected = correlate(np.asarray(face, float), kernel, mode="nearest")
    own, other = (np.abs(np.asarray(version(face, name)) - expected).mean() for name in ("gb_4", "gb_3"))
    # Saving as a JPEG moves a value by up to a step.
    assert own < 1 < other


def test_contrast_changes_the_lightness_and_not_the_colour(face):
    def lab(image):
        lightness, *colour = (np.asarray(band, float) for band in image.convert("LAB").split())
        return lightness, np.array(colour)

    lightness, colour = lab(face)
    for change, darkest in {2: 64, 3: 128, 4: 0}.items():
        changed, its_colour = lab(version(face, f"co_{change}"))
        assert np.abs(changed - (darkest + lightness / 2)).mean() < 1.5
        assert np.abs(its_colour - colour).mean() < 1.5
    equalised = lab(version(face, "co_1"))[0]
    assert np.quantile(equalised, [0.25, 0.5, 0.75]) == pytest.approx([64, 128, 191], abs=8)


@pytest.fixture
def photos(pattern, save, tmp_path):
    for subject in ("Ann Lee", "#2, Zoë", "3", *(f"s{number}" for number in range(13))):
        for number in (2, 10):
            save(
                tmp_path / "photos" / subject / f"{subject}_{number:04d}.png", pattern(number, size=(16, 16))
            )
    return tmp_path / "photos"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_lists_import_as_unofficial_and_name_files_that_exist(run, photos, tmp_path):
    out = tmp_path / "out"
    run("impair", photos, "--out", out)
    spec = read_dataset("qlfw", [out], ImportOptions())
    assert [each.slug[6:] for each in spec.protocols] == ["al", "j2", "jp", "wn", "gb", "co", "paired"]
    assert (spec.title, spec.homepage, len(spec.notes)) == ("Impaired faces", "", 1)
    for protocol in spec.protocols:
        table = protocol.truth.table
        assert protocol.own
        assert "not the official QLFW" in protocol.title
        assert all((out / image).is_file() for image in [*table["image_a"], *table["image_b"]])
        assert table.group_by("subject_a").agg("fold")["fold"].list.n_unique().max() == 1
        genuine, impostor = (table.filter(label=label)["slice_impairment_level"] for label in (True, False))
        assert Counter(genuine) == Counter(impostor)
    official = write_qlfw(tmp_path, folds=2, pairs=4, lists=["al"]).paths[0] / "pairs_al.txt"
    assert not read_dataset("qlfw", [official], ImportOptions()).protocols[0].own
    with pytest.raises(Rejected, match="Import them apart"):
        read_dataset("qlfw", [official, out / "pairs_gb.txt"], ImportOptions())


def test_stopped_run_resumes_to_the_same_bytes_and_another_seed_gives_others(run, photos, tmp_path):
    first, second, third = (tmp_path / name for name in "abc")
    run("impair", photos, "--out", first, "--all-images")
    assert len(list(first.glob("*/*.jpg"))) == 21 * 32
    broken = photos / "s3/s3_0002.png"
    sound = broken.read_bytes()
    broken.write_bytes(sound[:60])
    assert "s3_0002.png: This is no readable image" in run(
        "impair", photos, "--out", second, "--all-images", status=1
    )
    assert not list(second.glob("pairs*"))
    broken.write_bytes(sound)
    # A run that writes only what its lists use is completed by one that writes all.
    assert "done earlier" in run("impair", photos, "--out", second)
    assert "done earlier" in run("impair", photos, "--out", second, "--all-images")
    assert contents(first) == contents(second)
    run("impair", photos, "--out", third, "--seed", 1, "--all-images")
    ours, theirs = contents(first), contents(third)
    assert {path.stem[-4:-2] for path in ours if path.suffix == ".jpg" and ours[path] != theirs[path]} == {
        "wn"
    }
    assert (
        ours[next(first.glob("s1/*2_wn_1.jpg")).relative_to(first)]
        != (first / "s2/s2_0002_wn_1.jpg").read_bytes()
    )


def test_versions_of_other_images_are_never_taken_as_done(run, photos, pattern, save, tmp_path):
    out = tmp_path / "out"
    run("impair", photos, "--out", out)
    before = contents(out)
    assert "another seed" in run("impair", photos, "--out", out, "--seed", 1, status=1)
    save(photos / "s1/s1_0002.png", pattern(99))
    assert "made `s1` from other images" in run("impair", photos, "--out", out, status=1)
    assert contents(out) == before


def test_wrong_folders_are_refused_before_any_work(run, photos, tmp_path):
    assert "among the originals" in run("impair", photos, "--out", photos / "out", status=2)
    assert "not empty" in run("impair", photos, "--out", tmp_path, status=1)
    assert "lower --folds" in run("impair", photos, "--out", tmp_path / "out", "--folds", 5, status=1)
    (photos / "s1").rename(photos / "ann_lee")
    assert "would both be" in run("impair", photos, "--out", tmp_path / "out", status=1)
    assert list(tmp_path.iterdir()) == [photos]


def test_a_table_of_too_few_subjects_gives_images_and_no_lists(run, photos, tmp_path):
    (photos / "few.csv").write_text("image,subject\ns1/s1_0002.png,Bo\n")
    assert "no pair lists" in run("impair", photos / "few.csv", "--out", tmp_path / "out")
    assert {path.name[:7] for path in (tmp_path / "out").glob("*/*")} == {"Bo_0001"}


def paired_list(out):
    return facebench.load("qlfw", out, protocol="view2-paired").spec.truth.table


def written(out):
    return {path.relative_to(out).as_posix() for path in out.glob("*/*")}


def test_only_the_images_that_the_lists_use_are_written(run, photos, tmp_path):
    assert "Wrote 352 versions of 32 images" in run("impair", photos, "--out", tmp_path / "out")
    tables = [
        each.truth.table for each in read_dataset("qlfw", [tmp_path / "out"], ImportOptions()).protocols
    ]
    assert written(tmp_path / "out") == {
        name for table in tables for side in "ab" for name in table[f"image_{side}"]
    }


# Two folds in LFW's format. One image is in three pairs, and the last pair repeats the one before it.
GIVEN = "2 2\ns0 2 10\ns1 10 2\ns0 2 s1 2\ns1 10 s0 2\ns2 2 10\ns3 2 10\ns2 2 s3 10\ns2 2 s3 10\n"


@pytest.fixture
def given(tmp_path):
    (tmp_path / "pairs.txt").write_text(GIVEN)
    return tmp_path / "pairs.txt"


def test_an_existing_list_keeps_its_pairs_and_folds_in_every_version(run, photos, given, tmp_path):
    run("impair", photos, "--list", "lfw", given, "--out", tmp_path / "out")
    table, source = paired_list(tmp_path / "out"), facebench.load("lfw", given).spec.truth.table
    columns = "label", "fold", pl.col("image_a", "image_b").str.replace(r"_[a-z]\w_\d\.jpg", ".jpg")
    versions = table.partition_by("slice_impairment_level")
    assert len(versions) == 21
    for rows in versions:
        assert rows.select(*columns).rows() == source.select(*columns).rows()
        assert rows["pair"].to_list() == versions[0]["pair"].to_list()
    assert versions[0]["pair"].is_unique().all()
    assert written(tmp_path / "out") == {*table["image_a"], *table["image_b"]}

    # The same list as a table, whose names lack their folders.
    bare = source.select("id", "label", "fold", pl.col("image_a", "image_b").str.replace(".*/", ""))
    bare.write_csv(tmp_path / "truth.csv")
    run("impair", photos, "--list", "table", tmp_path / "truth.csv", "--out", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(tmp_path / "out")


def test_a_sample_of_a_list_is_even_and_grows_in_the_same_folder(run, photos, given, tmp_path):
    command = "impair", photos, "--list", "lfw", given, "--out", tmp_path / "out"
    run(*command, "--pairs", 4)
    assert paired_list(tmp_path / "out").group_by("fold", "label").len()["len"].to_list() == [21] * 4
    assert "done earlier" in run(*command)
    run(*command, "--pairs", 4)
    assert "in steps of 4, so not 6" in run(*command, "--pairs", 6, status=1)
    assert "its own folds" in run(*command, "--folds", 2, status=2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda table: table.with_columns(pl.col("image_a").str.replace("0010", "0011")),
            "Missing: `s1/s1_0011",
        ),
        (lambda table: table.with_columns(~pl.col("label")), "disagree with the images' subjects"),
        (lambda table: table.drop("fold"), "names each pair's images and fold"),
        (lambda table: table.head(6), "each with genuine and impostor pairs"),
    ],
)
def test_a_list_that_does_not_fit_the_images_is_refused(run, photos, given, tmp_path, change, message):
    table = facebench.load("lfw", given).spec.truth.table.select("id", "label", "fold", "image_a", "image_b")
    change(table).write_csv(tmp_path / "truth.csv")
    command = "impair", photos, "--list", "table", tmp_path / "truth.csv", "--out", tmp_path / "out"
    assert message in run(*command, status=1)
    assert not (tmp_path / "out").exists()


def test_a_paired_list_is_known_under_any_name_and_refused_with_a_version_missing(
    run, photos, given, tmp_path
):
    run("impair", photos, "--list", "lfw", given, "--out", tmp_path / "out")
    lines = (tmp_path / "out/pairs_paired.txt").read_text().splitlines(keepends=True)
    (tmp_path / "mine.txt").write_text("".join(lines))
    assert paired_list(tmp_path / "mine.txt").equals(paired_list(tmp_path / "out"))
    (tmp_path / "mine.txt").write_text("".join(lines[:2] + lines[4:]))
    with pytest.raises(Rejected, match="needs each pair clean"):
        paired_list(tmp_path / "mine.txt")
