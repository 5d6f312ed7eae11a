import zipfile

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from PIL import ExifTags, Image

from facebench.cli.main import main
from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.sealing.kit import MAP
from facebench.sealing.seal import seal

NAMES = [f"alice{number}/photo.jpg" for number in range(12)]
PIXELS = np.random.default_rng(0).integers(256, size=(6, 4, 3), dtype=np.uint8)


def make_kit(folder, names=NAMES, *, keep_ids=False):
    rows = {"id": range(12), "image": names, "label": range(12), "role": ["train"] * 2 + ["test"] * 10}
    pl.DataFrame(rows).write_csv(folder / "truth.csv")
    spec = read_dataset("table", [folder / "truth.csv"], ImportOptions("regression", (0, 11)))
    (folder / "kit.zip").write_bytes(seal(spec, key=b"key", keep_ids=keep_ids, previous={}).kit)


@pytest.fixture
def home(tmp_path):
    make_kit(tmp_path)
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "alice"
    for number, name in enumerate(NAMES):
        (tmp_path / "photos" / name).parent.mkdir(parents=True)
        photo = Image.fromarray(np.roll(PIXELS, number))
        photo.save(tmp_path / "photos" / name, exif=exif, comment="alice", icc_profile=b"alice")
    return tmp_path


def release(home, images="photos"):
    arguments = ["release", str(home / "kit.zip"), str(home / images), "--out", str(home / "out")]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def released(home, name):
    with zipfile.ZipFile(home / "kit.zip") as kit:
        return home / "out/images" / dict(pl.read_csv(kit.read(MAP)).rows())[name]


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_the_package_has_the_pixels_and_nothing_else(home):
    assert "12 images" in release(home).stdout
    trials, train = (pl.read_csv(home / "out/main" / name) for name in ("trials.csv", "train.csv"))
    assert dict(train.rows()) == {released(home, NAMES[number]).name: number for number in (0, 1)}
    files = [path for path in (home / "out").rglob("*") if path.is_file()]
    assert {path.name for path in files} == {*trials["image"], *train["image"], "trials.csv", "train.csv"}
    assert len({path.stat().st_mtime for path in files}) == 1
    assert not any(b"alice" in path.read_bytes() for path in files)
    for name in NAMES:
        assert np.array_equal(pixels(released(home, name)), pixels(home / "photos" / name))
        with Image.open(released(home, name)) as image:
            image.load()
            assert (image.format, image.info) == ("PNG", {})


def test_files_are_created_in_the_order_of_their_issued_names(home, monkeypatch):
    # Setting a file's times also sets the time of its last change, which would hide that of its creation.
    monkeypatch.setattr("os.utime", lambda *_: None)
    release(home)
    times = [path.stat().st_mtime_ns for path in sorted((home / "out/images").iterdir())]
    assert times == sorted(times)


def test_a_turned_photo_comes_out_upright(home):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(PIXELS).save(home / "photos" / NAMES[0], "PNG", exif=exif)
    release(home)
    assert np.array_equal(pixels(released(home, NAMES[0])), np.rot90(PIXELS, -1))


@pytest.mark.parametrize(
    ("stored", "kind", "expected"),
    [
        (PIXELS[..., 0], "PPM", PIXELS[..., [0, 0, 0]]),
        (PIXELS[..., 0], "GIF", PIXELS[..., [0, 0, 0]]),
        (PIXELS[..., [0, 1, 2, 0]], "PNG", PIXELS[..., [0, 1, 2, 0]]),
        (PIXELS[..., 0] * np.uint16(257), "TIFF", PIXELS[..., 0] * np.uint16(257)),
        (PIXELS[..., 0].astype(np.int32) * 257, "PPM", PIXELS[..., 0] * np.uint16(257)),
    ],
)
def test_grey_transparent_and_deep_images_keep_their_values(home, stored, kind, expected):
    Image.fromarray(stored).save(home / "photos" / NAMES[0], kind)
    release(home)
    assert np.array_equal(pixels(released(home, NAMES[0])), expected)


@pytest.mark.parametrize("written", ["C:\\faces\\alice{}\\photo.jpg", "ALICE{}/photo", "./alice{}/photo.png"])
def test_names_find_their_files_as_people_write_them(home, written):
    make_kit(home, [written.format(number) for number in range(12)])
    release(home)
    assert np.array_equal(pixels(released(home, written.format(5))), pixels(home / "photos" / NAMES[5]))


def test_the_folder_above_the_images_serves_too(home):
    assert release(home, ".").exit_code == 0


def copy_one(home):
    (home / "photos" / NAMES[3]).with_suffix(".png").touch()
    (home / "photos" / NAMES[3]).rename((home / "photos" / NAMES[3]).with_suffix(".bmp"))


def add_escaping_list(home):
    with zipfile.ZipFile(home / "kit.zip", "a") as kit:
        kit.writestr("../escaped.csv", "")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda home: (home / "photos" / NAMES[3]).unlink(), f"Missing: `{NAMES[3]}`"),
        (copy_one, "for one name: `alice3/photo.bmp`, `alice3/photo.png`"),
        (lambda home: make_kit(home, [*NAMES[:11], f"other/{NAMES[3]}"]), "Several names for one file"),
        (lambda home: (home / "photos" / NAMES[3]).write_text("text"), "photo.jpg: The image cannot be read"),
        (lambda home: Image.new("F", (2, 2), 0.5).save(home / "photos" / NAMES[3], "TIFF"), "16 bits"),
        (lambda home: (home / "kit.zip").write_text("text"), "not a kit"),
        (add_escaping_list, "not a kit"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(home, damage, message):
    damage(home)
    result = release(home)
    assert result.exit_code == 1
    assert message in result.stderr
    assert {path.name for path in home.iterdir()} == {"kit.zip", "photos", "truth.csv"}


def test_an_earlier_package_is_not_overwritten(home):
    (home / "out").mkdir()
    assert release(home).exit_code == 0
    assert "not empty" in release(home).stderr


def test_kept_names_give_the_lists_alone(home):
    make_kit(home, keep_ids=True)
    assert "no images" in release(home).stdout
    assert [path.name for path in (home / "out").iterdir()] == ["main"]
    assert set(pl.read_csv(home / "out/main/trials.csv")["image"]) == set(NAMES[2:])
