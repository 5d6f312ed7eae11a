"""Seeded synthetic datasets, written in the real datasets' own formats. Each writer works alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, product
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets import mirror
from facebench.datasets.scut.landmarks import HEADER, OUTLINES, POINTS, Shape
from facebench.datasets.slice_names import IMPAIRMENTS
from facebench.datasets.spec import ImportOptions

SPLIT_FOLDER = "split_of_60%training and 40%testing"
IMAGES_EACH = 4
# Each part's centre, half width and half height in pixels, and from where to where it runs, in turns.
FACE = {
    "face": (0j, 100, 135, 0.75, -0.205),
    "left brow": (-50 - 48j, 27, 5, 0, -0.9),
    "left eye": (-46 - 20j, 20, 8, 0, -0.875),
    "nose": (-15j, 22, 60, 0.5, 0),
    "mouth": (78j, 37, 13, 0, -0.923),
}


@dataclass(frozen=True)
class DemoDataset:
    kind: str
    slug: str
    title: str
    paths: tuple[Path, ...]
    options: ImportOptions = field(default_factory=ImportOptions)
    sealed: bool = False


def write_demo(folder: Path) -> list[DemoDataset]:
    writers = (write_scut, write_lfw, write_qlfw, write_fgnet, write_mirror, write_table)
    return [write(folder) for write in writers]


def write_scut(folder: Path, *, images: int = 550, raters: int = 12, seed: int = 0) -> DemoDataset:
    """With no `raters` there are only the lists: no ratings, and so no cv5-distribution, and no landmarks."""
    random, root = np.random.default_rng(seed), folder / "demo-beauty"
    subsets = np.resize(["CF", "CM"] * 3 + ["AF", "AM"] * 8, images)
    names = [f"{subset}{number}.jpg" for number, subset in enumerate(random.permutation(subsets), 1)]
    appeal = random.normal(np.where(random.random(images) < 0.3, 3.8, 2.7), 0.4)
    ratings = random.normal(appeal[:, None], 0.6, (images, raters or 12)).round().clip(1, 5).astype(int)
    rows = [f"{name} {round(mean, 6)}" for name, mean in zip(names, ratings.mean(axis=1), strict=True)]
    lists = root / "train_test_files"
    _write(lists / "All_labels.txt", rows)
    for fold in range(1, 6):
        start, end = images * (fold - 1) // 5, images * fold // 5
        place = lists / "5_folders_cross_validations_files" / f"cross_validation_{fold}"
        _write(place / f"test_{fold}.txt", rows[start:end])
        _write(place / f"train_{fold}.txt", rows[end:] + rows[:start])
    train, test = np.split(random.permutation(rows), [images * 3 // 5])
    _write(lists / SPLIT_FOLDER / "train.txt", train)
    _write(lists / SPLIT_FOLDER / "test.txt", test)
    if raters:
        sheet = {
            "Rater": np.arange(1, raters + 1).repeat(images),
            "Filename": names * raters,
            "Rating": ratings.T.ravel(),
            "original Rating": None,
        }
        pl.DataFrame(sheet).write_excel(root / "All_Ratings.xlsx", worksheet="ALL")
        _write(root / "raters.csv", ["rater,gender", *(f"{n},{'FM'[n % 2]}" for n in range(1, raters + 1))])
        with ZipFile(root / "landmarks.zip", "w") as archive:
            for name, shape in zip(names, _shapes(appeal, random), strict=True):
                archive.writestr(name.replace(".jpg", ".pts"), HEADER + shape.astype("<c8").tobytes())
    return DemoDataset("scut-fbp5500", root.name, "Synthetic beauty ratings", (root,))


def write_lfw(folder: Path, *, folds: int = 10, pairs: int = 60, seed: int = 0) -> DemoDataset:
    """Each fold has `pairs` matched pairs and as many mismatched ones."""
    root = folder / "demo-pairs"
    _write_views(root, "", [], folds, pairs, np.random.default_rng(seed))
    return DemoDataset("lfw", root.name, "Synthetic face pairs", (root,))


def write_qlfw(
    folder: Path, *, folds: int = 10, pairs: int = 100, lists: Iterable[str] = ("al", "gb"), seed: int = 0
) -> DemoDataset:
    random, root = np.random.default_rng(seed), folder / "demo-quality"
    for code in lists:
        _write_views(root, f"_{code}", list(IMPAIRMENTS) if code == "al" else [code], folds, pairs, random)
    return DemoDataset("qlfw", root.name, "Synthetic impaired pairs", (root,))


def write_fgnet(folder: Path, *, subjects: int = 50, images: int = 8, seed: int = 0) -> DemoDataset:
    """Each subject has `images` images."""
    random, root = np.random.default_rng(seed), folder / "demo-ageing"
    names = []
    for subject in range(1, subjects + 1):
        ages = random.integers(8) + np.sort(random.choice(2 * images + 4, images - 1, replace=False))
        names += [f"{subject:03d}A{ages[0]:02d}a.JPG", f"{subject:03d}A{ages[0]:02d}b.JPG"]
        names += [f"{subject:03d}A{age:02d}.JPG" for age in ages[1:]]
    _write(root / "image_names.txt", names)
    return DemoDataset("fgnet", root.name, "Synthetic age progression", (root,))


def write_mirror(folder: Path, *, subjects: int = 11, angles: int = 7) -> DemoDataset:
    root = folder / "demo-mirror"
    positions = mirror.COLLECTED + mirror.MIRRORED
    shots = list(product(mirror.OCCLUSIONS, positions, range(1, angles + 1), mirror.LIGHTINGS))
    paths = []
    for subject, (shot, (occlusion, position, angle, _)) in product(range(subjects), enumerate(shots, 1)):
        name = f"{shot:03d}_IMG_{shot:04d}.JPG" if position in mirror.MIRRORED else f"IMG_{shot:04d}.JPG"
        paths.append(f"{_subject(subject + 1)}/{occlusion}/{position}/angle_{angle}/{name}")
    _write(root / "listing.txt", paths)
    return DemoDataset("mirror", root.name, "Synthetic mirrored busts", (root,))


def write_table(folder: Path, *, subjects: int = 300, seed: int = 0) -> DemoDataset:
    """A regression on a scale of 1 to 10. Each subject has three images, and a third are for training."""
    random, root = np.random.default_rng(seed), folder / "demo-challenge"
    subject = np.arange(1, subjects + 1).repeat(3)
    label = random.normal(random.normal(5.5, 1.4, subjects).repeat(3), 0.6)
    table = {
        "id": [f"photo_{number:04d}.jpg" for number in range(1, len(subject) + 1)],
        "label": label.clip(1, 10).round(2),
        "role": np.where(subject % 3, "test", "train"),
        "subject": list(map(_subject, subject.tolist())),
        "slice_camera": random.choice(["phone", "studio", "webcam"], len(subject)),
    }
    root.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(table).write_csv(root / "labels.csv")
    options = ImportOptions(task="regression", scale=(1, 10))
    title = "Synthetic portrait challenge"
    return DemoDataset("table", root.name, title, (root / "labels.csv",), options, sealed=True)


def write_image_list(folder: Path, *, subjects: int = 150, images: int = 4) -> DemoDataset:
    """Each subject has `images` images. One subject in four is a stranger to the gallery."""
    root, rows = folder / "demo-embeddings", ["image,subject,role,slice_camera"]
    for subject, image in product(range(1, subjects + 1), range(images)):
        role = "gallery" if subject % 4 and not image else "probe"
        camera = ("phone", "studio", "webcam")[subject % 3]
        rows.append(f"{_subject(subject)}_{image}.jpg,{_subject(subject)},{role},{camera}")
    _write(root / "images.csv", rows)
    title = "Synthetic embeddings contest"
    return DemoDataset("image-list", root.name, title, (root / "images.csv",), sealed=True)


def _shapes(appeal: npt.NDArray[np.float64], random: np.random.Generator) -> Shape:
    """Faces of ellipses, whose parts move and stretch. The eyes open with the appeal."""
    shapes = np.zeros((len(appeal), POINTS), complex)
    for name, (centre, width, height, first, last) in FACE.items():
        points = list(dict.fromkeys(OUTLINES[name]))
        turn = np.exp(2j * np.pi * np.linspace(first, last, len(points)))
        wide, high, shift = random.normal(0, 1, (3, len(appeal), 1))
        high += 6 * (appeal[:, None] - 3) * ("eye" in name)
        outline = width * (1 + wide / 20) * turn.real + 1j * height * (1 + high / 20) * turn.imag
        shapes[:, points] = centre + 3j * shift + outline
        if twin := name.startswith("left") and OUTLINES[name.replace("left", "right")]:
            shapes[:, twin[:-1]] = -shapes[:, points].conj()
    shapes[:, 58:60] = shapes[:, 42:58].reshape(-1, 2, 8).mean(axis=2)
    return 175 + 175j + shapes + random.normal(0, 0.5, shapes.shape)


def _write_views(
    root: Path, ending: str, impairments: list[str], folds: int, pairs: int, random: np.random.Generator
) -> None:
    """The pair and people lists of both views. No person is in two sets."""
    numbers = count(1)
    for part, sizes in {"": [pairs] * folds, "DevTrain": [2 * pairs], "DevTest": [2 * pairs]}.items():
        pair_lines = [str(sizes[0]) if part else f"{folds}\t{pairs}"]
        people_lines = [] if part else [str(folds)]
        for size in sizes:
            people = [_subject(next(numbers)) for _ in range(max(size, 2))]
            people_lines += [str(len(people)), *(f"{name}\t{IMAGES_EACH}" for name in people)]
            pair_lines += _pair_lines(people, size, impairments, random)
        _write(root / f"pairs{part}{ending}.txt", pair_lines)
        _write(root / f"people{part}{ending}.txt", people_lines)


def _pair_lines(
    people: list[str], pairs: int, impairments: list[str], random: np.random.Generator
) -> Iterator[str]:
    for matched, place in product((True, False), range(pairs)):
        first, second = map(str, random.permutation(IMAGES_EACH)[:2] + 1)
        if impairments:
            first += "_or_0.jpg"
            second += f"_{impairments[random.integers(len(impairments))]}_{random.integers(1, 5)}.jpg"
        other = [] if matched else [people[place - random.integers(1, len(people))]]
        yield "\t".join([people[place], first, *other, second])


def _subject(number: int) -> str:
    return f"Synthetic_{number:04d}"


def _write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
