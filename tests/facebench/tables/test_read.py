import gzip
import io
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from scipy.io import savemat

from facebench.tables import delimited
from facebench.tables.limits import Limits
from facebench.tables.problems import Rejected
from facebench.tables.read import read_table
from facebench.tables.text import decode

LIMITS = Limits.for_answers(100_000)


@pytest.fixture
def read(tmp_path):
    def read(content, limits=LIMITS, **arguments):
        (tmp_path / "upload").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "upload", name="mine.csv", limits=limits, **arguments)

    return read


def written(save, *arguments):
    save(buffer := io.BytesIO(), *arguments)
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for corner, row in rows.items():
                sheet.write_row(corner, row)
    return buffer.getvalue()


def places(table):
    return [str(table.problem(row, "")).strip(": ") for row in range(table.frame.height)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_is_decoded(encoding):
    assert decode("id,name\n1,José Müller\n".encode(encoding)) == "id,name\n1,José Müller\n"


def test_names_are_plain_and_distinct(read):
    table = read("ID,Image A,imageB,slice-Age Gap,,id\n1,2,3,4,5,6\n")
    assert table.frame.columns == ["id", "image_a", "image_b", "slice_age_gap", "column_5", "id_2"]
    assert table.heading("slice_age_gap") == "slice-Age Gap"


@pytest.mark.parametrize(
    "content",
    [
        "id,label\n007,1\n1.10,\n",
        '[{"id": "007", "label": 1}, {"id": 1.10, "label": null}]',
        workbook(a={"A1": ["id", "label"], "A2": ["007", 1], "A3": ["1.10"]}),
    ],
    ids=["csv", "json", "xlsx"],
)
def test_cells_stay_as_they_were_written(content, read):
    assert read(content).frame.rows() == [("007", "1"), ("1.10", None)]


def test_a_workbook_keeps_every_digit(read):
    table = read(workbook(a={"A1": ["id", "score"], "A2": [1, 0.1234567890123], "A3": [2, 1e-12]}))
    assert table.frame["score"].cast(float).to_list() == [0.1234567890123, 1e-12]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('Title\n\nid,x,y\na,1,"two\nlines"\n\n# remark\nb,2,z\n', ["Line 4", "Line 8"]),
        ("id,x\na,1\n\nb,2\n", ["Line 2", "Line 4"]),
        ('{"x": 1}\n\n{"x": 2}\n', ["Line 1", "Line 3"]),
        (workbook(a={"B3": ["id", "x"], "B4": ["a", 1], "B6": ["b", 2]}), ["Line 4", "Line 6"]),
        (written(np.save, np.ones(2)), ["Row 1", "Row 2"]),
        (
            zipped({"f10.csv": "id,x\na,1\n", "f9.csv": "x,id\n\n2,b\n"}),
            ["f9.csv, line 3", "f10.csv, line 2"],
        ),
    ],
    ids=["untidy", "clean", "json lines", "xlsx", "npy", "zip"],
)
def test_rows_know_their_place_in_the_file(content, expected, read):
    assert places(read(content)) == expected


def test_the_chosen_sheet_is_read(read):
    book = workbook(Asian={"A1": ["Rater"], "A2": [1]}, ALL={"A1": ["Rater"], "A2": [2]})
    assert read(book, sheets=("all_images", "all")).frame.rows() == [("2",)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_file_is_whole_in_any_encoding(encoding, read):
    frame = pl.select(id=pl.int_range(90_000).cast(pl.String).str.zfill(7), name=pl.lit("Zoë 李"))
    assert read(frame.write_csv().encode(encoding)).frame.equals(frame)


def test_a_last_row_that_only_lacks_its_value_is_no_footer(read):
    assert read("id,label\na,1\nb,2\nc,3\nd,\n").frame.height == 4


def test_a_last_id_that_reads_like_a_total_is_a_row_among_words(read):
    assert read("id,label,fold\nAda,1,1\nBo,2,1\nMax,3,2\n").frame.height == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no rows"),
        (b" \n\n", "no rows"),
        (b"id,score\n", "no rows"),
        (b"[]", "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "an image"),
        (b"\xff\xd8\xff\xe0" + bytes(50), "an image"),
        (pickle.dumps([1.0]), "a pickle"),
        (zipped({"model/data.pkl": "x", "model/version": "3"}), "a model checkpoint"),
        (written(np.save, np.array([{}])), "pickled objects"),
        (written(np.save, np.ones((4, 4, 4))), "shape `(4, 4, 4)`"),
        (written(np.save, np.ones(50))[:-9], "mine.csv: The file is damaged"),
        (written(pl.DataFrame({"a": [1]}).write_parquet)[:-9], "damaged"),
        (zipped({"a.csv": "1\n"})[:-9], "damaged"),
        (gzip.compress(b"1\n" * 99)[:-9], "damaged"),
        (b'{\n"a": 1,\n"b": ', "Line 3: This is not valid JSON"),
        (b"[" * 100_000, "damaged"),
        (b"MATLAB 7.3 MAT-file", "-v7"),
        (b"<!DOCTYPE html>", "a web page"),
        (bytes(range(256)) * 9, "not text"),
        (zipped({"a.png": "x", "b.png": "x"}), "holds no table"),
        (zipped({"a.csv": "1\n"}, zipfile.ZIP_BZIP2), "plain zip"),
        (zipped({"a.csv": "id,x\na,1\n", "b.csv": "id,y\na,1\n"}), "different columns"),
        (zipped({"a.csv": "id,x\na,1\n", "b.csv": ""}), "b.csv: The file has no rows"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"1\n")))), "archive of archives"),
        (written(lambda file: np.savez(file, id=np.arange(9), x=np.ones(10))), "10 values but `id` has 9"),
        (b"id,x\n" + b"a,1.5\n" * 20 + b"b,1.5,oops\n", "Line 22: This row has 3 cells where 2"),
        (b"0,5\n0,71\n1,25\n0,9\n0,12\n0,3\n", "one number or two"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_rejected_with_its_cause(content, cause, read):
    with pytest.raises(Rejected) as caught:
        read(content)
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("content", "limit", "cause"),
    [
        ("1\n" * 99, {"upload_bytes": 100}, "larger than"),
        (gzip.compress(b"1\n" * 999), {"unpacked_bytes": 1000}, "unpacks to more"),
        (
            written(lambda file: savemat(file, {"x": np.ones(999)}, do_compression=True)),
            {"unpacked_bytes": 1000},
            "unpacks to more",
        ),
        ("1\n" * 11, {"rows": 10}, "more than 10 rows"),
        (written(np.save, np.ones(11)), {"rows": 10}, "more than 10 rows"),
        (written(pl.DataFrame({"a": range(11)}).write_parquet), {"rows": 10}, "more than 10 rows"),
        ("1.5,2.5,3.5\n", {"columns": 2}, "more than 2 columns"),
        ("1\n" + "2" * 200 + "\n3\n", {"line_bytes": 100}, "A line is longer"),
        ("[1, 2, 3]", {"document_bytes": 5}, "read up to"),
        (zipped({"1.csv": "1", "2.csv": "2"}), {"parts": 1}, "more than 1 tables"),
        (workbook(a={"A1": [1], "XFD1048576": [2]}), {}, "more than"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_each_limit_holds(content, limit, cause, read):
    with pytest.raises(Rejected, match=cause):
        read(content, replace(LIMITS, **limit))


def test_a_mat_file_that_crashes_scipy_is_rejected(read):
    content = bytearray(written(savemat, {"x": np.ones(9)}))
    # The type of the array's values, which scipy takes for an index without a check.
    content[176] = 0
    with pytest.raises(Rejected, match="damaged"):
        read(bytes(content))


@pytest.mark.parametrize("failed", [0, 1000, 70_000, 149_999])
def test_a_word_among_a_long_files_scores_changes_no_number_and_no_other_column(read, failed, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 200_000)
    scores = np.random.default_rng(0).random(150_000).tolist()
    cells = [*scores[:failed], "FAIL", *scores[failed + 1 :]]
    content = "id,score\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells))
    frame = read(content, numbers=True).frame
    assert frame["id"].to_list() == list(range(len(cells)))
    assert [cell if cell == "FAIL" else float(cell) for cell in frame["score"]] == cells
