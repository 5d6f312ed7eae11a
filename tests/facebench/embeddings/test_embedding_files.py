import gzip
import json
import pickle
from zipfile import ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.io import savemat

import facebench
from facebench.embeddings import space
from facebench.embeddings.files import read_embeddings
from facebench.embeddings.limits import limits_for
from facebench.embeddings.vectors import Uncovered, check_embeddings


def safetensors(path, tensors, metadata=None):
    header, data = {"__metadata__": metadata} if metadata else {}, b""
    for name, (dtype, array) in tensors.items():
        header[name] = {
            "dtype": dtype,
            "shape": array.shape,
            "data_offsets": [len(data), len(data) + array.nbytes],
        }
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def wide(names, matrix):
    return pd.DataFrame(matrix).assign(path=names)[["path", *range(matrix.shape[1])]]


def listed(names, matrix):
    return pl.DataFrame({"label": range(len(names)), "file": names, "vector": matrix.tolist()})


def savez(path, **arrays):
    with path.open("wb") as file:
        np.savez(file, **arrays)


def save(path, array):
    with path.open("wb") as file:
        np.save(file, array)


def compressed(path, names, matrix):
    with path.open("wb") as file:
        np.savez_compressed(file, matrix.astype(np.float16), np.array(names, "S"))


def bfloat16(matrix):
    return (matrix.view(np.uint32) >> 16).astype(np.uint16)


NAMED = {
    "npz": lambda p, n, m: savez(p, x=m, y=n),
    "npz, compressed": compressed,
    "npz with labels and boxes": lambda p, n, m: savez(
        p, who=[each.split("/")[0] for each in n], y=np.arange(len(n)) // 3, box=m[:, :4], f=m[:, None], z=n
    ),
    "npz by image": lambda p, n, m: savez(p, **dict(zip(n, m, strict=True))),
    "npz, other paths": lambda p, n, m: savez(
        p, x=np.asfortranarray(m, ">f8"), y=["D:\\lfw\\" + each.replace("/", "\\")[:-3] + "png" for each in n]
    ),
    "records": lambda p, n, m: save(
        p, np.array(list(zip(n, m, strict=True)), [("name", "U30"), ("v", "f4", m.shape[1])])
    ),
    "mat, cells": lambda p, n, m: savemat(p, {"feats": m, "files": np.array(n, object)}, appendmat=False),
    "mat, characters": lambda p, n, m: savemat(p, {"s": {"feats": m, "files": n}}, appendmat=False),
    "safetensors by image": lambda p, n, m: safetensors(
        p, {k: ("F32", v) for k, v in zip(n, m, strict=True)}
    ),
    "safetensors, bfloat16": lambda p, n, m: safetensors(
        p, {"e": ("BF16", bfloat16(m))}, {"format": "pt", "images": json.dumps(n)}
    ),
    "parquet, lists": lambda p, n, m: listed(n, m).write_parquet(p),
    "parquet, columns": lambda p, n, m: (
        pl.DataFrame(m).with_columns(image=pl.Series(n), score=0.5).write_parquet(p)
    ),
    "csv from pandas": lambda p, n, m: wide(n, m).to_csv(p),
    "csv, numbered headings": lambda p, n, m: pd.DataFrame(
        [[k, *v] for k, v in zip(n, m, strict=True)]
    ).to_csv(p),
    "csv, no header": lambda p, n, m: (
        wide(n, m).assign(label=range(len(n))).to_csv(p, header=False, index=False)
    ),
    "csv, semicolons": lambda p, n, m: (
        wide(n, m).add_prefix("f").to_csv(p, sep=";", decimal=",", index=False)
    ),
    "csv, lists": lambda p, n, m: pd.DataFrame({"image": n, "embedding": m.tolist()}).to_csv(p),
    "csv, printed arrays": lambda p, n, m: pd.DataFrame({"image": n, "embedding": list(m)}).to_csv(
        p, index=False
    ),
    "text, gzip": lambda p, n, m: p.write_bytes(
        gzip.compress(wide(n, m).to_csv(sep=" ", header=False, index=False).encode())
    ),
    "json lines": lambda p, n, m: listed(n, m).write_ndjson(p),
}
IN_MEMORY = {
    "dict": lambda n, m: (dict(zip(n, m, strict=True)),),
    "list and names": lambda n, m: (list(m), n),
    "polars": lambda n, m: (listed(n, m),),
    "pandas, index": lambda n, m: (pd.DataFrame(m, index=n),),
    "pandas, arrays": lambda n, m: (pd.DataFrame({"image": n, "embedding": list(m)}),),
}


@pytest.fixture(scope="module")
def cosines(pairs, names, matrix):
    units = dict(zip(names, matrix / np.linalg.norm(matrix.astype(float), axis=1)[:, None], strict=True))
    return pytest.approx([units[row["image_a"]] @ units[row["image_b"]] for row in pairs.trials], abs=1e-10)


@pytest.mark.parametrize("form", NAMED)
def test_each_form_of_file_gives_the_same_scores(form, pairs, names, matrix, cosines, tmp_path):
    NAMED[form](tmp_path / "file", names[::-1], matrix[::-1].copy())
    assert pairs.score_embeddings(tmp_path / "file", intervals=False).answers == cosines


@pytest.mark.parametrize("form", IN_MEMORY)
def test_each_form_in_memory_gives_the_same_scores(form, pairs, names, matrix, cosines):
    assert pairs.score_embeddings(*IN_MEMORY[form](names, matrix), intervals=False).answers == cosines


@pytest.mark.parametrize("write", [save, np.savetxt, lambda p, m: pd.DataFrame(m).to_csv(p)])
def test_bare_rows_follow_the_images_or_are_two_for_each_pair(write, pairs, names, matrix, cosines, tmp_path):
    twice = [row[side] for row in pairs.trials for side in ("image_a", "image_b")]
    for order, words in ((pairs.images, "follow images.csv"), (twice, "two for each pair")):
        write(tmp_path / "file", matrix[[names.index(name) for name in order]])
        result = pairs.score_embeddings(tmp_path / "file")
        assert result.answers == cosines
        assert words in result.notes[-2]


def test_bare_rows_in_another_order_are_rejected(pairs, matrix):
    with pytest.raises(facebench.Rejected, match="another order"):
        pairs.score_embeddings(np.random.default_rng(1).permutation(matrix))


def test_extra_and_repeated_images_are_ignored_with_a_note(pairs, names, matrix, cosines):
    others = np.full((2, matrix.shape[1]), np.nan)
    result = pairs.score_embeddings(
        np.vstack([others, matrix, matrix[:1]]), ["x.jpg", f"blur/{names[0]}", *names, names[0]]
    )
    assert result.answers == cosines
    assert "Ignored 2 images" in result.notes[0]
    assert "Ignored 1 row" in result.notes[1]


def test_row_of_zeros_fails_its_pairs(pairs, names, matrix):
    result = pairs.score_embeddings(np.vstack([0 * matrix[:1], matrix[1:]]), names, metric="euclidean")
    assert result.failures == sum(names[0] in row.values() for row in pairs.trials) > 0


def changed(matrix, value):
    copy = matrix.astype(float)
    copy[4, 1] = value
    return copy


def checkpoint(path, names, matrix):
    with ZipFile(path, "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps(matrix))


def cut_short(path, names, matrix):
    savez(path, x=matrix, y=names)
    path.write_bytes(path.read_bytes()[:-900])


def huge(path, names, matrix):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (10**7, 512)}
        )


def ragged(matrix):
    return [row[: -1 if place == 4 else None] for place, row in enumerate(matrix.tolist())]


REJECTED = [
    (lambda p, n, m: savez(p, x=m[2:], y=n[2:]), "No embedding for 2 images: `s0/s0_0000.jpg`.*row of zeros"),
    (
        lambda p, n, m: savez(p, x=m, y=[f"x{k}" for k in range(len(n))]),
        "such as `x0`, are not in images.csv",
    ),
    (lambda p, n, m: savez(p, x=m[1:], y=n), "60 names, but the matrix has 59 rows"),
    (lambda p, n, m: savez(p, x=changed(m, np.nan), y=n), r"Row 5 \(`s1/s1_0001.jpg`\) holds NaN"),
    (lambda p, n, m: savez(p, x=changed(m, 1e200), y=n), "Row 5 .* length outside"),
    (lambda p, n, m: savez(p, x=m.astype(float) * 1e-200, y=n), "length outside"),
    (lambda p, n, m: savez(p, x=0 * m, y=n), "Every row is zeros"),
    (lambda p, n, m: savez(p, x=m.T, y=n), "transposed"),
    (lambda p, n, m: save(p, m.T), "transposed"),
    (lambda p, n, m: save(p, m[1:]), r"59 rows and no names. It needs 60 \(.*\) or 360 \(two"),
    (lambda p, n, m: save(p, m[:, 0]), "Expected a matrix"),
    (lambda p, n, m: save(p, m.reshape(len(m), 2, -1)), "Expected a matrix"),
    (lambda p, n, m: savez(p, a=m, b=m, y=n), "Any of `a`, `b`"),
    (lambda p, n, m: savez(p, x=np.vstack([m, m[1]]), y=[*n, n[0]]), "Rows 1 and 61 both name"),
    (lambda p, n, m: savez(p, x=np.ones((len(n), 16_385), "f2"), y=n), "2 to 16,384 numbers"),
    (lambda p, n, m: savez(p, x=m, y=np.array(n, object)), r"pickled.*np\.savez"),
    (lambda p, n, m: p.write_bytes(pickle.dumps(m)), r"pickled.*np\.savez"),
    (checkpoint, r"pickled.*np\.savez"),
    (cut_short, "damaged or cut short"),
    (huge, "more than 1,001 MB"),
    (
        lambda p, n, m: pl.DataFrame({"image": n, "e": ragged(m)}).write_parquet(p),
        "Row 5 has 31 values, not 32",
    ),
    (lambda p, n, m: pd.DataFrame({"image": n, "e": ragged(m)}).to_csv(p), "Line 6: The row has fewer"),
    (lambda p, n, m: wide(n, changed(m, np.nan)).to_csv(p), "Line 6: The row has fewer"),
    (
        lambda p, n, m: pd.DataFrame({"image": n, "e": list(np.tile(m, 40))}).to_csv(p),
        r"printed with `\.\.\.`",
    ),
    (
        lambda p, n, m: pd.DataFrame({"image": n, "score": m[:, 0]}).to_csv(p, index=False),
        "If these are scores",
    ),
    (lambda p, n, m: p.write_bytes(b""), "no rows"),
    (lambda p, n, m: savez(p, x=m[:0], y=np.array([], str)), "no rows"),
    (lambda p, n, m: wide(n, np.where(np.arange(32), m, np.nan)).to_csv(p), "Line 2: The row has fewer"),
]


@pytest.mark.parametrize(("write", "words"), REJECTED)
def test_bad_file_is_rejected_with_its_cause(write, words, pairs, names, matrix, tmp_path):
    write(tmp_path / "file", names, matrix)
    with pytest.raises(facebench.Rejected, match=words):
        pairs.score_embeddings(tmp_path / "file")


@pytest.mark.parametrize("form", ["npz", "parquet, lists", "csv from pandas", "safetensors by image"])
def test_embeddings_sent_as_scores_are_told_so(form, pairs, names, matrix, tmp_path):
    NAMED[form](tmp_path / "file", names, matrix)
    with pytest.raises(facebench.Rejected, match=r"embeddings.*--embeddings"):
        pairs.score(tmp_path / "file")


def test_sealed_protocol_takes_bare_rows_only_when_told(pairs, matrix, tmp_path):
    save(tmp_path / "file", matrix)
    embeddings = read_embeddings(tmp_path / "file", name="file", limits=limits_for(len(matrix)))
    trials = pairs.spec.truth.trials(sealed=True)
    with pytest.raises(facebench.Rejected, match="order"):
        check_embeddings(embeddings, trials)
    assert len(check_embeddings(embeddings, trials, in_order=True).rows) == len(matrix)
    save(tmp_path / "file", matrix.repeat(6, axis=0))
    with pytest.raises(Uncovered):
        check_embeddings(
            read_embeddings(tmp_path / "file", name="file", limits=limits_for(60)), trials, in_order=True
        )


@pytest.mark.parametrize(
    "write", [save, lambda p, m: savez(p, x=m), lambda p, m: safetensors(p, {"e": ("F32", m)})]
)
def test_large_file_is_mapped(write, tmp_path):
    matrix = np.random.default_rng(0).random((1000, 512), np.float32)
    write(tmp_path / "file", matrix)
    read = base = read_embeddings(tmp_path / "file", name="file", limits=limits_for(1000)).matrix
    while isinstance(base, np.ndarray) and not isinstance(base, np.memmap):
        base = base.base
    assert isinstance(base, np.memmap)
    assert np.array_equal(read, matrix)


def test_limits_admit_ijb_c_at_2048_numbers_in_float64():
    limits = limits_for(469_375)
    assert limits.upload_bytes > 469_375 * (2048 * 8 + 200)
    limits.check_shape(469_375, 2048)


def test_changes_in_a_callers_own_map_are_kept(pairs, names, matrix, cosines, tmp_path, monkeypatch):
    monkeypatch.setattr(space, "_UNLOAD_BYTES", 1)
    save(tmp_path / "file", 0 * matrix)
    private = np.load(tmp_path / "file", mmap_mode="c")
    private[:] = matrix
    save(tmp_path / "other", matrix)
    for mapped in private, np.load(tmp_path / "other", mmap_mode="r"):
        assert pairs.score_embeddings(mapped, names).answers == cosines
