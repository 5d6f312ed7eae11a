from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest

from tests.scoring import score_file

NAME = "ijbc_template_pair_label.txt"
LINES = ["1 11065 1", "1 11066 0", "2 11065 0", "2 11066 1"]


def test_list_is_found_in_the_release_and_kept_compact(read, write, tmp_path):
    write("IJBC/meta/ijbc_face_tid_mid.txt", ["1.jpg 1 7"])
    write(f"IJBC/meta/{NAME}", LINES)
    spec = read("ijb", tmp_path)
    table = spec.protocols[0].truth.table
    assert spec.title == "IJB-C"
    assert table.schema == {"id": pl.UInt32, "image_a": pl.UInt32, "image_b": pl.UInt32, "label": pl.Boolean}
    assert table.rows()[:2] == [(0, 1, 11065, True), (1, 1, 11066, False)]


def test_header_tabs_and_a_zip_change_nothing(digests, write, tmp_path):
    with ZipFile(tmp_path / "meta.zip", "w") as archive:
        text = "\r\n".join(["template1 template2 label", *LINES, "", ""]).replace(" ", "\t")
        archive.writestr("pairs.txt", text.encode("utf-16"))
    assert digests("ijb", tmp_path / "meta.zip") == digests("ijb", write(NAME, LINES))


def test_large_list_scores_a_one_column_npy(protocols, write, tmp_path):
    random = np.random.default_rng(0)
    genuine = random.random(150_000) < 0.01
    scores = random.normal(3 * genuine)
    np.save(tmp_path / "scores.npy", scores)
    path = write(NAME, [f"{n % 300} {1000 + n // 300} {label:d}" for n, label in enumerate(genuine.tolist())])
    truth = protocols("ijb", path)["verification"].truth
    result = score_file(tmp_path / "scores.npy", truth)
    impostors = sorted(scores[~genuine], reverse=True)
    expected = (scores[genuine] > impostors[len(impostors) // 1000]).mean()
    assert result.metrics["tar_at_far_1e-3"].value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([*LINES, "3 11065 2"], "line 5: `2` in column 3"),
        ([*LINES, "3 11065"], "line 5: An empty cell in column 3"),
        ([*LINES, "3 x 0"], "line 5: `x` in column 2"),
        (LINES[1:3], "both genuine (1) and impostor (0)"),
        (["1 11065", "1 11066"], "found 2 columns"),
    ],
)
def test_bad_list_is_rejected(rejection, write, lines, words):
    assert words in rejection("ijb", write(NAME, lines))


def test_folder_with_both_releases_is_ambiguous(rejection, write, tmp_path):
    write(NAME, LINES)
    write(NAME.replace("ijbc", "ijbb"), LINES)
    assert "Name only one" in rejection("ijb", tmp_path)
