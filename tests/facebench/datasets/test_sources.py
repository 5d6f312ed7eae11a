"""However a dataset's files are packed or saved, they give the same truth."""

import shutil
import subprocess
import sys
from functools import partial
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from facebench.datasets.registry import KINDS
from facebench.synthetic import datasets as demo

WRITERS = {
    "scut-fbp5500": partial(demo.write_scut, images=30, raters=0),
    "lfw": partial(demo.write_lfw, folds=3, pairs=4),
    "qlfw": partial(demo.write_qlfw, folds=3, pairs=4),
    "fgnet": partial(demo.write_fgnet, subjects=6),
    "mirror": partial(demo.write_mirror, subjects=2, angles=1),
}
SAVES = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "spaces": lambda text: text.replace("\t", "   ").replace("\n", " \n").encode(),
    "commas": lambda text: text.replace("\t", ",").replace(" ", ",").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "title and comment": lambda text: f"My list\n# saved by hand\n{text}".encode(),
}


@pytest.fixture(params=WRITERS)
def dataset(request, tmp_path):
    return request.param, WRITERS[request.param](tmp_path).paths[0]


@pytest.mark.parametrize("save", SAVES)
def test_lists_as_people_save_them_give_the_same_truth(dataset, digests, save):
    clean = digests(*dataset)
    for path in dataset[1].rglob("*.txt"):
        path.write_bytes(SAVES[save](path.read_text()))
    assert digests(*dataset) == clean


def test_zip_from_a_mac_inside_another_zip_gives_the_same_truth(dataset, digests, tmp_path):
    kind, folder = dataset
    with ZipFile(tmp_path / "inner.zip", "w", ZIP_DEFLATED) as archive:
        for path in folder.rglob("*.txt"):
            archive.write(path, f"release/{path.relative_to(folder)}")
            archive.writestr(f"__MACOSX/release/._{path.name}", b"\0\5\26\7")
    with ZipFile(tmp_path / "outer.zip", "w") as archive:
        archive.write(tmp_path / "inner.zip", "inner.zip")
    assert digests(kind, tmp_path / "inner.zip") == digests(kind, tmp_path / "outer.zip") == digests(*dataset)


def test_files_named_one_by_one_in_any_order_give_the_same_truth(dataset, digests):
    kind, folder = dataset
    files = sorted(folder.rglob("*.txt"))
    assert digests(kind, *files) == digests(kind, *reversed(files)) == digests(*dataset)


def test_zip_beside_its_unpacked_folder_is_read_once(dataset, digests, tmp_path):
    kind, folder = dataset
    archive = shutil.make_archive(tmp_path / "release", "zip", folder)
    assert digests(kind, folder, tmp_path / archive) == digests(*dataset)


def test_two_different_copies_of_a_list_are_rejected(rejection, tmp_path):
    for seed in (1, 2):
        demo.write_lfw(tmp_path / str(seed), folds=2, pairs=3, seed=seed)
    message = rejection("lfw", tmp_path)
    assert "1/demo-pairs/pairs.txt" in message
    assert "2/demo-pairs/pairs.txt" in message


@pytest.mark.parametrize("kind", KINDS)
def test_folder_without_the_lists_says_what_was_looked_for(kind, rejection, write, tmp_path):
    write("notes.md", ["Nothing here"])
    write("setup.py", [])
    message = rejection(kind, tmp_path, task="regression")
    assert message.startswith("Looked for ")
    assert "`notes.md`" in message


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 4, b"one line of prose\n", b"7\n"])
def test_file_that_is_no_list_is_rejected_by_name(kind, content, rejection, tmp_path):
    (tmp_path / "test_1.txt").write_bytes(content)
    assert "test_1.txt" in rejection(kind, tmp_path / "test_1.txt", task="regression")


def test_damaged_zip_is_rejected(rejection, write):
    assert rejection("lfw", write("lists.zip", ["PK"])).startswith("lists.zip: The file cannot be read")


def test_list_that_unpacks_past_the_limit_is_rejected(rejection, tmp_path):
    with ZipFile(tmp_path / "lists.zip", "w", ZIP_DEFLATED) as archive:
        archive.writestr("pairs.txt", b" " * 40_000_000)
    assert rejection("lfw", tmp_path / "lists.zip").startswith("lists.zip/pairs.txt: The file is over 32 MB")


def test_missing_path_and_unknown_kind_are_rejected(rejection, tmp_path):
    assert rejection("lfw", tmp_path / "gone.txt") == "gone.txt: There is no such file or folder."
    assert "scut-fbp5500, lfw" in rejection("celeba", tmp_path)


def test_listing_the_kinds_loads_no_table_library():
    code = "import sys, facebench.datasets.registry; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
