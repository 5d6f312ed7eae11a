import numpy as np
import pytest

import facebench
from facebench.datasets.registry import read_dataset
from facebench.embeddings.images import dataset_images
from facebench.synthetic.datasets import write_fgnet, write_mirror, write_qlfw, write_scut
from tests.facebench.embeddings.brute_force import all_scores


def protocols_of(demo):
    spec = read_dataset(demo.kind, demo.paths, demo.options)
    return [facebench.Protocol(spec, each) for each in spec.protocols]


def scores_by_hand(protocol, vectors):
    def against(image, others):
        return all_scores(np.array([vectors[name] for name in (image, *others)]), "cosine")[0, 1:]

    brief = protocol.spec.truth.brief
    if not brief.gallery:
        return {row["id"]: against(row["image_a"], [row["image_b"]])[0] for row in protocol.trials}
    images = [image for image, _ in brief.gallery]
    matrix = np.array([against(probe, images) for probe in protocol.trials["id"]])
    return {"id": protocol.trials["id"]} | dict(zip(images, matrix.T, strict=True))


@pytest.mark.parametrize(
    "write",
    [
        write_qlfw,
        lambda folder: write_fgnet(folder, subjects=20),
        lambda folder: write_mirror(folder, subjects=4, angles=1),
    ],
    ids=["qlfw", "fgnet", "mirror"],
)
def test_one_file_answers_each_protocol_as_its_scores_would(write, tmp_path):
    protocols = [
        each for each in protocols_of(write(tmp_path)) if each.spec.truth.brief.task != "classification"
    ]
    images = dataset_images(each.spec.truth.trials(sealed=False) for each in protocols).to_list()
    matrix = np.random.default_rng(0).normal(size=(len(images), 4))
    np.savez(tmp_path / "all.npz", images, matrix)
    for protocol in protocols[:: max(1, len(protocols) // 3)]:
        by_hand = scores_by_hand(protocol, dict(zip(images, matrix, strict=True)))
        result = protocol.score_embeddings(tmp_path / "all.npz", intervals=False)
        assert result.metrics == protocol.score(by_hand, intervals=False).metrics
        assert result.read_as.matched_by == "image"


def test_bare_rows_may_follow_the_whole_datasets_images(tmp_path):
    protocols = protocols_of(write_mirror(tmp_path, subjects=4, angles=1))
    images = dataset_images(each.spec.truth.trials(sealed=False) for each in protocols).to_list()
    subjects = np.unique([image.split("/")[0] for image in images], return_inverse=True)[1]
    assert len(images) > len(protocols[-1].images)
    assert protocols[-1].score_embeddings(np.eye(4)[subjects])["rank_1"].value == 1


def test_list_without_names_takes_two_rows_for_each_pair(tmp_path):
    same = np.arange(600) % 2 == 0
    np.save(tmp_path / "list.npy", same)
    matrix = np.random.default_rng(0).normal(size=(1200, 8))
    matrix[1::2][same] = matrix[::2][same]
    protocol = facebench.load("pair-list", tmp_path / "list.npy")
    assert protocol.score_embeddings(matrix)["auc"].value == 1
    with pytest.raises(facebench.Rejected, match=r"It needs 1,200 \(two for each pair\)"):
        protocol.score_embeddings(matrix[:600])


def test_ratings_take_no_embeddings(tmp_path):
    with pytest.raises(facebench.Rejected, match="does not compare named images"):
        protocols_of(write_scut(tmp_path, images=100))[0].score_embeddings(np.ones((100, 8)))
