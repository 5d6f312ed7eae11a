"""Small files that expand in memory are rejected by a worker that may hold 1 GB."""

import gzip
import io
import zipfile

import numpy as np
import polars as pl
import pytest
from scipy.io import savemat

from tests.services.contest import LARGE, OPEN

ROWS = 6000
CAP = "of memory, which is the limit here"
XML = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def parquet_with_one_long_text_in_every_row():
    text = pl.Series(["x" * 1_000_000], dtype=pl.Categorical).gather([0] * ROWS)
    return written(pl.DataFrame({"id": text, "similarity": 0.5}).write_parquet)


def parquet_with_a_long_list():
    lists = pl.Series([np.zeros(2_000_000, np.int64)])
    return written(pl.concat([pl.DataFrame({"similarity": lists})] * 60, rechunk=False).lazy().sink_parquet)


def workbook(text, *, declared=1, rows=1):
    cells = "".join(
        f'<row r="{row}">'
        + "".join(f'<c r="{column}{row}" t="s"><v>0</v></c>' for column in "ABCDEFGH")
        + "</row>"
        for row in range(1, rows + 1)
    )
    parts = {
        "workbook.xml": f'<workbook {XML} xmlns:r="{RELATION}"><sheets>'
        '<sheet name="a" sheetId="1" r:id="r1"/></sheets></workbook>',
        "_rels/workbook.xml.rels": f'<Relationships><Relationship Id="r1" Type="{RELATION}/worksheet" '
        'Target="worksheets/sheet1.xml"/></Relationships>',
        "sharedStrings.xml": f'<sst {XML} count="{declared}" uniqueCount="{declared}">'
        f"<si><t>{text}</t></si></sst>",
        "worksheets/sheet1.xml": f"<worksheet {XML}><sheetData>{cells}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "_rels/.rels",
            f'<Relationships><Relationship Id="r1" Type="{RELATION}/officeDocument" '
            'Target="xl/workbook.xml"/></Relationships>',
        )
        for name, xml in parts.items():
            archive.writestr(f"xl/{name}", xml)
    return file.getvalue()


def workbook_with_one_long_text_in_48_000_cells():
    return workbook("x" * 32_000, rows=ROWS)


def workbook_that_declares_4_billion_texts():
    return workbook("x", declared=4_000_000_000)


def gzipped_json_with_millions_of_items():
    return gzip.compress(b"[" + b"[[]]," * 6_000_000 + b"0]", 1)


def matlab_struct_that_hides_its_size():
    hidden = {"scores": {"similarity": np.zeros(50_000_000)}}
    return written(lambda file: savemat(file, hidden, do_compression=True))


@pytest.fixture(scope="module")
def site(seeded):
    with seeded(JOB_MEGABYTES=1024) as running:
        yield running


@pytest.mark.parametrize(
    ("make", "protocol", "cause"),
    [
        (parquet_with_one_long_text_in_every_row, OPEN, CAP),
        (parquet_with_a_long_list, OPEN, CAP),
        (workbook_with_one_long_text_in_48_000_cells, OPEN, CAP),
        # A system that promises any amount of memory lets this one be read.
        (workbook_that_declares_4_billion_texts, OPEN, ""),
        (gzipped_json_with_millions_of_items, OPEN, CAP),
        (gzipped_json_with_millions_of_items, LARGE, CAP),
        (matlab_struct_that_hides_its_size, OPEN, CAP),
    ],
)
def test_expanding_file_is_rejected_and_the_worker_goes_on(site, contest, make, protocol, cause):
    client, content = site.client(contest.tokens[0]), make()
    assert len(content) < 500_000
    outcome = client.score(protocol, content)
    assert outcome["status"] == "rejected"
    assert cause in outcome["problems"][0]["message"]
    assert "FACEBENCH_JOB" not in site.log.read_text()
    assert "ended with" not in site.log.read_text()
    contest.check(client.score(OPEN, contest.file()))


def test_honest_json_of_600_000_records_is_within_the_cap(seeded, contest):
    records = pl.read_csv(contest.file(LARGE)).write_json().encode()
    with seeded() as site:
        contest.check(site.client(contest.tokens[0]).score(LARGE, records), LARGE)
