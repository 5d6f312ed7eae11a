"""Huge files are refused, even under limits that admit IJB-C, by a process that has 1 GB of memory."""

import gzip
import os
import struct
import subprocess
import sys
import zlib

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

MEBIBYTE = 1 << 20
CAPPED = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
from facebench.tables.limits import Limits
from facebench.tables.problems import Rejected
from facebench.tables.read import read_table
for answers in (6000, 15_658_489):
    try:
        read_table(Path(sys.argv[1]), name="bomb", limits=Limits.for_answers(answers))
    except Rejected as rejection:
        print(rejection)
"""


def refusals(path):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "2"}
    command = [sys.executable, "-c", CAPPED, path]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True, timeout=120
    ).stdout


def write_zip(path, mebibytes, declared):
    """After a full flush a deflated block stands alone, so one block repeated unpacks to any size."""
    packer = zlib.compressobj(9, wbits=-15)
    packed = (
        packer.compress(b"1\n" * (MEBIBYTE // 2)) + packer.flush(zlib.Z_FULL_FLUSH)
    ) * mebibytes + packer.flush()
    sizes = struct.pack("<HHQQ", 1, 16, declared, len(packed))
    fields = struct.pack("<HHHHHIIIHH", 45, 0, 8, 0, 33, 0, 2**32 - 1, 2**32 - 1, 5, len(sizes))
    member = b"PK\3\4" + fields + b"a.csv" + sizes + packed
    entry = b"PK\1\2\x2d\0" + fields + bytes(14) + b"a.csv" + sizes
    path.write_bytes(
        member + entry + b"PK\5\6" + struct.pack("<HHHHIIH", 0, 0, 1, 1, len(entry), len(member), 0)
    )


@pytest.mark.parametrize(("declared", "cause"), [(20_000 * MEBIBYTE, "unpacks to more"), (1000, "damaged")])
def test_a_zip_that_unpacks_to_20_gb(declared, cause, tmp_path):
    write_zip(tmp_path / "bomb", 20_000, declared)
    small, large = refusals(tmp_path / "bomb").splitlines()
    assert "larger than 17 MB" in small
    assert cause in large


def test_one_line_of_1_gb(tmp_path):
    with (tmp_path / "bomb").open("wb") as file:
        # The rest is a hole, which takes no time to write.
        file.write(b"0.5," * 4 * MEBIBYTE)
        file.truncate(10**9)
    small, large = refusals(tmp_path / "bomb").splitlines()
    assert "larger than 17 MB" in small
    assert "A line is longer than 1 MB" in large


def test_a_gzip_of_one_line_of_10_gb(tmp_path):
    (tmp_path / "bomb").write_bytes(gzip.compress(b"0.5," * (MEBIBYTE // 4)) * 10_000)
    small, large = refusals(tmp_path / "bomb").splitlines()
    assert "A line is longer than 1 MB" in small
    assert "A line is longer than 1 MB" in large
