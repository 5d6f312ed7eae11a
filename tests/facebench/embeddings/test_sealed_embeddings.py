import io
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from PIL import Image

import facebench
from facebench.cli.main import main
from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.embeddings.answers import answers_of
from facebench.embeddings.contents import Embeddings
from facebench.embeddings.images import dataset_images
from facebench.embeddings.vectors import check_embeddings
from facebench.predictions.format import Options
from facebench.scoring.files import read_file
from facebench.scoring.registry import task_of
from facebench.sealing.kit import Kit
from facebench.sealing.seal import seal

SIDES = "public", "private"
COUNT = 1500
ROWS = pl.DataFrame(
    {
        "image": [f"person{n // 5}/{n}.jpg" for n in range(COUNT)],
        "subject": [f"person{n // 5}" for n in range(COUNT)],
        "role": ["probe" if n % 5 or n >= 900 else "gallery" for n in range(COUNT)],
        "slice_group": ["ab"[n // 5 % 2] for n in range(COUNT)],
    }
)
MATRIX = np.random.default_rng(0).normal(size=(COUNT // 5, 16)).repeat(5, axis=0)
MATRIX += np.random.default_rng(1).normal(size=MATRIX.shape) * 0.7


def sealed_list(rows, folder, key=b"key", previous=None, keep_ids=False):
    rows.write_csv(folder / "list.csv")
    spec = read_dataset("image-list", [folder / "list.csv"], ImportOptions())
    return opened(seal(spec, key=key, keep_ids=keep_ids, previous=previous or {}))


def opened(sealed):
    return {each.slug: each.truth for each in sealed.spec.protocols}, Kit.unpack(
        io.BytesIO(sealed.kit), name="kit"
    )


def upload(kit, names, matrix):
    issued = pl.Series(names).replace_strict(kit.images["source"], kit.images["issued"])
    return Embeddings(matrix, {"image": issued})


def result_on(side, truth, embeddings):
    vectors, part = check_embeddings(embeddings, truth.trials(sealed=True)), truth.side(side)
    return task_of(part.brief).score(answers_of(vectors, part), part)


def values(result):
    return {key: each.value for key, each in result.metrics.items()}


def sides_by_image(truth, kit):
    return dict(
        truth.images.join(kit.images, left_on="image", right_on="issued").select("source", "split").rows()
    )


@pytest.mark.parametrize("templates", [False, True])
def test_each_side_scores_as_a_list_of_its_own_subjects(templates, tmp_path):
    rows = (
        ROWS.with_columns(
            template=pl.format("t{}", pl.int_range(COUNT) // 5 * 5 + (pl.int_range(COUNT) % 5).clip(0, 3))
        )
        if templates
        else ROWS
    )
    truths, kit = sealed_list(rows, tmp_path)
    rows = rows.with_columns(side=pl.col("image").replace_strict(sides_by_image(truths["all-pairs"], kit)))
    assert rows.n_unique(["subject", "side"]) == COUNT // 5
    shares = rows.group_by("role", "slice_group").agg((pl.col("side") == "public").mean())["side"]
    assert shares.is_between(0.25, 0.35).all()
    for side in SIDES:
        rows.filter(side=side).drop("side").write_csv(tmp_path / "side.csv")
        for slug, truth in truths.items():
            own = facebench.load("image-list", tmp_path / "side.csv", protocol=slug)
            result = result_on(side, truth, upload(kit, rows["image"], MATRIX))
            assert values(result) == values(own.score_embeddings(MATRIX, rows["image"]))
            assert all(result[key].value is not None for key in task_of(truth.brief).rankable(truth))


def test_nothing_is_issued_but_the_same_opaque_names_whatever_the_labels(tmp_path):
    def issued(rows):
        truths, kit = sealed_list(rows, tmp_path)
        trials = [truth.trials(sealed=True) for truth in truths.values()]
        assert kit.lists == {"images.csv": dataset_images(trials).to_frame().write_csv().encode()}
        return [(each.brief, each.table.rows(), each.images.to_list()) for each in trials], kit.lists

    relabelled = ROWS.with_columns(pl.col("image").shuffle(seed=1)).sample(fraction=1, shuffle=True, seed=2)
    assert issued(ROWS) == issued(relabelled)
    assert "person" not in repr(issued(ROWS))


def test_another_key_gives_other_names_and_sides(tmp_path):
    (truths, kit), (others, other_kit) = (sealed_list(ROWS, tmp_path, key) for key in (b"a", b"b"))
    assert not set(kit.images["issued"]) & set(other_kit.images["issued"])
    assert sides_by_image(truths["all-pairs"], kit) != sides_by_image(others["all-pairs"], other_kit)


def test_correction_keeps_names_and_sides(tmp_path):
    truths, kit = sealed_list(ROWS.head(1200), tmp_path)
    renamed = ROWS.with_columns(pl.col("subject").str.to_uppercase()).reverse()
    corrected, new_kit = sealed_list(renamed, tmp_path, previous=truths)
    assert set(kit.images.rows()) < set(new_kit.images.rows())
    assert (
        sides_by_image(truths["all-pairs"], kit).items()
        < sides_by_image(corrected["all-pairs"], new_kit).items()
    )


def test_organisers_split_is_kept_unless_a_side_cannot_be_scored(tmp_path):
    def split(public):
        return ROWS.with_columns(
            split=pl.Series(["public" if public(n // 5) else "private" for n in range(COUNT)])
        )

    rows = split(lambda subject: subject % 3 == 0)
    truths, kit = sealed_list(rows, tmp_path)
    assert sides_by_image(truths["identification"], kit) == dict(rows.select("image", "split").rows())
    with pytest.raises(facebench.Rejected, match="identification: The public split has too few subjects"):
        sealed_list(split(lambda subject: subject > 200), tmp_path)
    with pytest.raises(facebench.Rejected, match="all-pairs: The public split has 250 impostor pairs"):
        sealed_list(split(lambda subject: subject < 5), tmp_path)


def test_own_names_and_score_files_are_refused(tmp_path):
    with pytest.raises(facebench.Rejected, match="--keep-ids"):
        sealed_list(ROWS, tmp_path, keep_ids=True)
    truth = sealed_list(ROWS, tmp_path)[0]["identification"]
    with pytest.raises(facebench.Rejected, match="only embeddings"):
        read_file(np.zeros(5), truth, sealed=True, name="", options=Options())


def test_pair_list_keeps_its_split_and_issues_no_pair(pairs, names, matrix):
    options = {"key": b"key", "keep_ids": False, "previous": {}}
    plain = opened(seal(pairs.dataset, **options))[0]["main"]
    truths, kit = opened(seal(pairs.dataset, **options, embeddings_only=True))
    truth = truths["main"]
    assert truth.table.equals(plain.table)
    assert truth.trials(sealed=True).table.is_empty()
    assert list(kit.lists) == ["images.csv"]
    for side in SIDES:
        embeddings = upload(kit, names, matrix)
        assert result_on(side, truth, embeddings) == result_on(side, plain, embeddings)
    some = kit.of_images(truth.images["image"].head(3))
    assert len(some.images) == len(some.lists["images.csv"].split()) - 1 == 3


def test_dataset_without_images_cannot_take_only_embeddings(pairs):
    (protocol,) = pairs.dataset.protocols
    truth = replace(protocol.truth, table=protocol.truth.table.drop("image_a", "image_b"))
    spec = replace(pairs.dataset, protocols=(replace(protocol, truth=truth),))
    with pytest.raises(facebench.Rejected, match="--embeddings-only"):
        seal(spec, key=b"key", keep_ids=False, previous={}, embeddings_only=True)


@pytest.mark.slow
def test_real_faces_from_a_folder_through_release_and_eigenfaces(data, tmp_path):
    ZipFile(data / "orl/orl_faces.zip").extractall(tmp_path)
    faces, package = tmp_path / "orl_faces", tmp_path / "package"
    sealed = seal(
        read_dataset("image-list", [faces], ImportOptions()), key=b"key", keep_ids=False, previous={}
    )
    (tmp_path / "kit.zip").write_bytes(sealed.kit)
    ended = CliRunner().invoke(
        main, ["release", str(tmp_path / "kit.zip"), str(faces), "--out", str(package)]
    )
    assert ended.exit_code == 0, ended.output
    assert sorted(path.name for path in package.iterdir()) == ["images", "images.csv"]
    names = pl.read_csv(package / "images.csv")["image"]
    pixels = np.array(
        [np.asarray(Image.open(package / "images" / name).convert("L"), float).ravel() for name in names]
    )
    pixels -= pixels.mean(axis=0)
    energies, components = np.linalg.eigh(pixels @ pixels.T)
    eigenfaces = Embeddings(components[:, -50:] * energies[-50:] ** 0.5, {"image": names})
    public, private = (result_on(side, sealed.spec.protocols[0].truth, eigenfaces) for side in SIDES)
    assert (public.series["pairs"]["images"], private.series["pairs"]["images"]) == ([120], [280])
    assert min(public["tar_at_far_1e-3"].value, private["tar_at_far_1e-3"].value) > 0.15
