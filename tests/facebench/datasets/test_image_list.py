import numpy as np
import polars as pl
import pytest

import facebench

HEADER = "image,subject,role,slice_sex"
ROWS = [
    f"p{n // 4}/{n}.jpg,p{n // 4},{'probe' if n % 4 or n > 80 else 'gallery'},{'fm'[n // 4 % 2]}"
    for n in range(120)
]


def test_table_gives_all_pairs_and_a_search_with_strangers(protocols, write):
    found = protocols("image-list", write("list.csv", [HEADER, *ROWS]))
    pairs, search = found["all-pairs"].truth, found["identification"].truth
    assert (pairs.table.height, pairs.slice_names) == (120, ["sex"])
    assert (search.table.height, len(search.brief.classes)) == (99, 21)
    assert pairs.images.equals(search.images)
    assert found["identification"].materials["gallery.csv"].row(1) == ("p1/4.jpg", "p1")


def test_other_headings_and_repeated_rows_change_nothing(digests, write):
    other = write(
        "other.tsv", [line.replace(",", "\t") for line in ["Path,Identity,Role,slice_sex", *ROWS, ROWS[3]]]
    )
    assert digests("image-list", other) == digests("image-list", write("list.csv", [HEADER, *ROWS]))


def test_real_folder_of_subjects(read, data):
    spec = read("image-list", data / "orl/orl_faces.zip")
    (protocol,) = spec.protocols
    assert (spec.title, spec.published) == ("orl_faces", False)
    assert protocol.truth.table.row(9) == ("s1/10.pgm", "s1")
    assert protocol.truth.table["label"].n_unique() == 40


def test_folders_named_gallery_and_probe_give_roles(protocols, write, tmp_path):
    for name in ("gallery/a/1.jpg", "gallery/b/1.jpg", "probe/a/2.jpg", "probe/c/1.jpg"):
        write(f"faces/{name}", ["x"])
    (truth,) = (each.truth for each in protocols("image-list", tmp_path / "faces").values())
    assert (truth.brief.classes, truth.table["label"].to_list()) == (("a", "b"), ["a", "c"])


def test_folders_of_other_depths_are_rejected(rejection, write, tmp_path):
    for name in ("train/a/1.jpg", "test/b/1.jpg"):
        write(f"faces/{name}", ["x"])
    assert "Expected SUBJECT/IMAGE" in rejection("image-list", tmp_path / "faces")


def test_templates_are_pooled_and_paired(write):
    rows = [f"{n}.jpg,p{n // 6},t{n // 2},m{n},{'fm'[n // 6 % 2 if n else 1]}" for n in range(240)]
    protocol = facebench.load(
        "image-list", write("list.csv", ["image,subject,template,media,slice_sex", *rows])
    )
    random = np.random.default_rng(0)
    matrix = random.normal(size=(40, 8)).repeat(6, axis=0) + random.normal(size=(240, 8))
    summed = pl.DataFrame(
        {"image": [f"t{n}" for n in range(120)], "subject": [f"p{n // 3}" for n in range(120)]}
    )
    plain = facebench.load("image-list", write("plain.csv", summed.write_csv().splitlines()))
    result = protocol.score_embeddings(matrix)
    assert result.metrics == plain.score_embeddings(matrix[::2] + matrix[1::2]).metrics
    assert [part.trials for part in result.slices] == [59 * 58 // 2, 60 * 59 // 2]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["image,age", "a.jpg,3"], "no column `subject`"),
        ([HEADER, *ROWS, "p0/0.jpg,p9,gallery,f"], "line 122: `p9` under `subject` differs"),
        ([HEADER, *ROWS, "p0/0.jpg,p0,probe,f"], "line 122: `probe` under `role` differs"),
        ([HEADER, *ROWS, "x.jpg,,probe,f"], "line 122: An empty cell under `subject`"),
        ([HEADER, *ROWS, "x.jpg,p0,train,f"], "line 122: `train` under `role` is not `gallery` or `probe`"),
        ([HEADER, *(row.replace("gallery", "probe") for row in ROWS)], "0 subjects in the gallery"),
        (
            ["image,subject,split", "a.jpg,x,public", "b.jpg,x,private"],
            "line 3: `private` under `split` differs",
        ),
        (["image,subject,media", "a.jpg,x,1"], "no column `template`"),
        (["image,subject", *(f"{n}.jpg,s{n}" for n in range(200))], "no genuine pair"),
        (
            ["image,subject", *(f"{n}.jpg,s{n // 2}" for n in range(20))],
            "180 impostor pairs, where 3,000 are needed",
        ),
        (["image,subject", *(f"{n}.jpg,s{n % 2}" for n in range(20_000))], "the limit is 50,000,000"),
    ],
)
def test_bad_list_is_rejected(rejection, write, lines, words):
    assert words in rejection("image-list", write("list.csv", lines))
