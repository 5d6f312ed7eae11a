import pickle

import numpy as np
import pytest

import facebench

LABELS = [n % 2 == 0 for n in range(40)]
PAIRS = [(f"a{n}/1.jpg", f"{'a' if same else 'b'}{n}/2.jpg", int(same)) for n, same in enumerate(LABELS)]
LFW_LINES = [f"a{n} 1 2" if same else f"a{n} 1 b{n} 2" for n, same in enumerate(LABELS)]
TEN_FOLDS = [1 + n // 4 for n in range(40)]
SORTED = [f"{a} {b} {label}" for a, b, label in sorted(PAIRS, key=lambda pair: -pair[2])]
NAMED = {
    "label last": [f"{a} {b} {label}" for a, b, label in PAIRS],
    "label first": [f"{label}\t{a}\t{b}" for a, b, label in PAIRS],
    "another header": ["img1,img2,issame", *(f"{a},{b},{bool(label)}" for a, b, label in PAIRS)],
    "words": ["left right kind", *(f"{a} {b} {['different', 'same'][label]}" for a, b, label in PAIRS)],
    "minus one": [f"{a} {b} {2 * label - 1}" for a, b, label in PAIRS],
    "table": ["label,image_b,image_a", *(f"{label},{b},{a}" for a, b, label in PAIRS)],
}


@pytest.fixture
def table(read, write):
    return lambda lines, **options: (
        read("pair-list", write("list.txt", lines), **options).protocols[0].truth.table
    )


@pytest.mark.parametrize("form", NAMED)
def test_each_form_of_a_named_list_gives_the_same_pairs(table, form):
    pairs = table(NAMED[form])
    assert pairs.select("image_a", "image_b", "label").rows() == PAIRS
    assert pairs["fold"].to_list() == TEN_FOLDS


def test_images_may_be_numbers(table):
    pairs = table([f"{label} {n} {n + 100}" for n, (*_, label) in enumerate(PAIRS)])
    assert pairs.select("image_a", "image_b", "label").row(1) == (1, 101, False)


def test_lfw_lines_keep_the_folds_that_they_count_and_get_no_citation(read, table, write):
    assert table(LFW_LINES)["fold"].to_list() == TEN_FOLDS
    dataset = read("pair-list", write("xq.txt", ["2 10", *LFW_LINES]), title="XQ")
    assert (dataset.title, dataset.citation) == ("XQ", "")
    pairs = dataset.protocols[0].truth.table
    assert pairs["fold"].to_list() == [1] * 20 + [2] * 20
    assert pairs.select("image_b", "label").row(1) == ("b1/b1_0002.jpg", False)


def test_a_table_keeps_its_folds_and_slices_and_needs_no_names(table):
    pairs = table(["label,fold,slice_light", *(f"{n % 2},{1 + n // 10},{'xyz'[n % 3]}" for n in range(20))])
    assert pairs.select("id", "fold", "slice_light").row(11) == ("p0012", 2, "z")
    assert "slice_light" not in table(["label,fold,slice_light", *(f"{n % 2},{n // 2}," for n in range(4))])


def test_other_headings_are_named_by_the_user(table):
    lines = [
        "fold,p1,p2,label,att1",
        *(f"{n // 20},{a},{b},{y},g{n % 3}" for n, (a, b, y) in enumerate(PAIRS)),
    ]
    pairs = table(lines, headings={"slice_group": "att1"})
    assert pairs.select("image_a", "fold", "slice_group").row(22) == ("a22/1.jpg", 1, "g1")


@pytest.mark.parametrize("name", ["labels.txt", "labels.npy", "set.bin"])
def test_labels_alone_take_scores_and_two_embeddings_a_pair(tmp_path, name):
    np.savetxt(tmp_path / "labels.txt", LABELS)
    np.save(tmp_path / "labels.npy", LABELS)
    (tmp_path / "set.bin").write_bytes(pickle.dumps(([b"image"] * 80, LABELS)))
    protocol = facebench.load("pair-list", tmp_path / name)
    assert protocol.trials["fold"] == TEN_FOLDS
    vectors = np.random.default_rng(0).normal(size=(80, 16))
    vectors[1::4] += vectors[::4]
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    by_scores = protocol.score((units[::2] * units[1::2]).sum(axis=1))
    assert protocol.score_embeddings(vectors).scalars() == pytest.approx(by_scores.scalars())
    assert by_scores["auc"].value > 0.9


def test_uneven_folds_are_longer_first(table):
    assert table(NAMED["label last"], folds=3)["fold"].to_list() == [1] * 14 + [2] * 13 + [3] * 13


def test_a_fold_of_one_class_is_refused_and_both_remedies_work(rejection, table, write):
    message = rejection("pair-list", write("list.txt", SORTED))
    assert message.startswith("list.txt: Fold 1 has only genuine pairs")
    assert "--stratified" in message
    assert "--folds 1" in message
    assert table(SORTED, stratified=True)["fold"].to_list() == [1 + n // 2 for n in range(20)] * 2
    assert "fold" not in table(SORTED, folds=1)


@pytest.mark.parametrize(
    ("lines", "options", "words"),
    [
        ([*NAMED["label last"], "a.jpg b.jpg 2"], {}, "line 41: `2` under `label` is neither"),
        (["a.jpg b.jpg 2", *NAMED["label last"]], {}, "line 1: `2` under `label` is neither"),
        (["a.jpg b.jpg n/a", *NAMED["label last"]], {}, "`a.jpg b.jpg n/a`, has no label"),
        (SORTED[:20], {}, "two different labels"),
        (["label,fold", "1,1", "0,1", "0,2"], {}, "Fold 2 has only impostor pairs"),
        (SORTED, {"folds": 21}, "Give --folds 20 or fewer"),
        (SORTED, {"folds": 0}, "from 1 to"),
        (["2 10", *LFW_LINES], {"folds": 5}, "2 folds of their own"),
        (["2 10", *LFW_LINES[:-1]], {}, "cut short"),
        (["a.jpg 1", "b.jpg 1"], {}, "use the kind calfw or cplfw"),
        (["1 5 0", "0 6 1", "1 7 1"], {}, "which column holds the labels"),
    ],
)
def test_what_cannot_be_meant_is_rejected(rejection, write, lines, options, words):
    assert words in rejection("pair-list", write("list.txt", lines), **options)


def test_another_kind_does_not_ignore_the_option(rejection, write):
    assert "Leave out --folds" in rejection("lfw", write("pairs.txt", ["2 10", *LFW_LINES]), folds=5)
