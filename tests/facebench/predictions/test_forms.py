"""Each way of saving the same predictions gives the same answers, and no damage to one gives a crash."""

import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from scipy.io import savemat


def lines(template, frame, header="", end="\n"):
    rows = [
        template.format(
            id=id, score=score, row=row, n=row + 1, comma=str(score).replace(".", ","), stem=id[:-4]
        )
        for row, id, score in frame.itertuples()
    ]
    return end.join([header] * bool(header) + rows) + end


def written(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def zipped(members):
    def save(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content)

    return written(save)


def workbook(**sheets):
    def save(buffer):
        with xlsxwriter.Workbook(buffer) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for place, row in enumerate(rows):
                    sheet.write_row(place, 0, row)

    return written(save)


def csv(frame, **arguments):
    return frame.to_csv(index=False, **arguments)


def table(frame):
    return [list(frame.columns), *frame.values.tolist()]


def polars(frame):
    return pl.DataFrame(frame.to_dict("list"))


def bare(frame):
    return frame.sort_index()["score"]


def arrays(frame):
    return {"names": np.array(frame["id"], str), "scores": frame["score"].to_numpy()}


def folds(frame):
    return {number: frame.sort_index()[10 * number - 10 : 10 * number] for number in range(12, 0, -1)}


FORMS = {
    "clean": csv,
    "no header": lambda f: csv(f, header=False),
    "tabs": lambda f: csv(f, sep="\t"),
    "pipes": lambda f: csv(f, sep="|"),
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "semicolons and decimal commas, no header": lambda f: csv(f, sep=";", decimal=",", header=False),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "spaces": lambda f: csv(f, sep=" ", header=False),
    "spaces and decimal commas": lambda f: lines("{id} {comma}", f),
    "aligned": lambda f: lines("  {id:12} {score:10}  ", f, "  image        score"),
    "printed by pandas": lambda f: f.to_string(),
    "space after the comma": lambda f: lines("{id}, {score}", f, "id, score"),
    "space before a quote": lambda f: lines('{score}, "{id}"', f, '"score", "id"'),
    "trailing separator": lambda f: lines("{id},{score},", f, "id,score"),
    "title": lambda f: "Results of run 3, best epoch\n\n" + csv(f),
    "title and no header": lambda f: "Results of my model\n" + csv(f, header=False),
    "title over spaces": lambda f: "Predicted score of each image\n" + csv(f, sep=" ", header=False),
    "settings above": lambda f: "epoch,30\nrate,0.01\n" + csv(f),
    "excel's separator line": lambda f: "sep=;\n" + csv(f, sep=";"),
    "comments": lambda f: "# one, two\n" + csv(f[:50]) + "# half, way\n" + csv(f[50:], header=False),
    "commented header": lambda f: lines("{n} {id} {score} 7.5", f, "# n id score time").replace(
        "# n", "# row"
    ),
    "markdown fence": lambda f: f"```csv\n{csv(f)}```\n",
    "unknown headings": lambda f: lines("{id},{score}", f, "Bild,Wert"),
    "blank rows": lambda f: "\n" + lines("{id},{score}\n\n,", f, "id,score"),
    "footer": lambda f: csv(f) + "\nMean,3.01\nWritten by my own script\n",
    "joined with its headers": lambda f: csv(f[:30]) + csv(f[30:]),
    "crlf": lambda f: csv(f, lineterminator="\r\n"),
    "cr": lambda f: csv(f, lineterminator="\r"),
    "cr cr lf": lambda f: csv(f, lineterminator="\r\r\n"),
    "no last newline": lambda f: csv(f).rstrip(),
    "byte-order mark": lambda f: csv(f).encode("utf-8-sig"),
    "utf-16": lambda f: csv(f, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda f: csv(f).encode("utf-16-le"),
    "windows code page": lambda f: lines("données\\{id};{comma}", f, "image;prédiction").encode("cp1252"),
    "chinese code page": lambda f: lines("图片\\{id},{score}", f).encode("gbk"),
    "quotes": lambda f: csv(f, quoting=1),
    "cell of two lines": lambda f: csv(f.assign(remark='fine,\nsaid "she"')),
    "capitals": lambda f: csv(f).upper(),
    "columns swapped": lambda f: csv(f[["score", "id"]]),
    "extra columns": lambda f: csv(f.assign(seconds=0.25, model="resnet")),
    "pandas' index": lambda f: f.reset_index(drop=True).to_csv(),
    "pandas' index twice": lambda f: f.reset_index(names="Unnamed: 0").to_csv(),
    "pandas' series": lambda f: f.set_index("id")["score"].rename_axis(None).rename(None).to_csv(),
    "pandas' numbered header": lambda f: csv(f.set_axis([0, 1], axis=1)),
    "r's write.csv": lambda f: lines('"{n}","{id}",{score}', f, '"","id","x"'),
    "r's write.table": lambda f: lines('"{n}" "{id}" {score}', f, '"id" "x"'),
    "exponents": lambda f: lines("{id} {score:.18e}", f),
    "brackets": lambda f: lines("{id},[{score}]", f),
    "padded brackets": lambda f: lines("{id} [ {score} ]", f),
    "tensor": lambda f: lines("{id},tensor({score})", f),
    "tensor on a device": lambda f: lines("{id},tensor([{score}], device='cuda:0')", f, "id,score"),
    "tensor and spaces": lambda f: lines("{id} tensor([[{score}]], grad_fn=<AddmmBackward0>)", f),
    "quoted tensor": lambda f: lines("{id},\"tensor([{score}], device='cuda:0')\"", f),
    "tensorflow": lambda f: lines("{id}\ttf.Tensor({score}, shape=(), dtype=float32)", f),
    "numpy scalar": lambda f: lines("{id},np.float32({score})", f),
    "name in a batch": lambda f: lines("('{id}',)\t{score}", f),
    "folders": lambda f: lines("/data/My Faces/{id},{score}", f),
    "backslashes": lambda f: lines("C:\\faces\\{id},{score}", f),
    "another extension": lambda f: lines("{stem}.PNG,{score}", f),
    "no extension": lambda f: lines("{stem},{score}", f),
    "older names": lambda f: csv(f).replace("AF", "fty").replace("CM", "mtw"),
    "bare": lambda f: csv(bare(f), header=False),
    "bare with a header": lambda f: csv(bare(f)),
    "bare from pandas": lambda f: csv(bare(f).rename(None)),
    "bare with decimal commas": lambda f: lines("{comma}", f.sort_index(), "score"),
    "bare in brackets": lambda f: lines("[{score}]", f.sort_index()),
    "row numbers from 0": lambda f: lines("{row},{score}", f),
    "row numbers from 1": lambda f: lines("{n},{score}", f, "pair,score"),
    "row numbers as floats": lambda f: lines("{n:.18e} {score:.18e}", f),
    "pandas' unnamed series": lambda f: f["score"].rename(None).to_csv(),
    "xlsx": lambda f: workbook(results=table(f)),
    "xlsx with title and footer": lambda f: workbook(a=[[], ["Run 3"], *table(f), [], [None, 0.89]]),
    "xlsx with other sheets": lambda f: workbook(about=[["Made on Monday"]], results=table(f), empty=[]),
    "json of ids": lambda f: f.set_index("id")["score"].to_json(),
    "json of ids to lists": lambda f: json.dumps({id: [score] for id, score in f.values}, indent=2),
    "json of ids to records": lambda f: f.set_index("id").to_json(orient="index"),
    "json records": lambda f: f.to_json(orient="records", indent=2),
    "json rows": lambda f: f.to_json(orient="values"),
    "json by pandas' default": lambda f: f.to_json(),
    "json split": lambda f: f.to_json(orient="split"),
    "json columns": lambda f: json.dumps(f.to_dict("list")),
    "json wrapped": lambda f: json.dumps({"model": "x", "sizes": [1, 2], "results": f.to_dict("records")}),
    "json rows under a name": lambda f: json.dumps({"predictions": f.values.tolist()}),
    "json by fold": lambda f: json.dumps({f"fold{n}": dict(part.values) for n, part in folds(f).items()}),
    "json list": lambda f: json.dumps(bare(f).tolist()),
    "json in utf-16": lambda f: f.to_json(orient="records").encode("utf-16"),
    "json below a remark": lambda f: "// run 3\n" + f.to_json(orient="records"),
    "json lines": lambda f: f.to_json(orient="records", lines=True),
    "parquet": lambda f: written(polars(f).write_parquet),
    "parquet of categories and lists": lambda f: written(
        polars(f).select(pl.col("id").cast(pl.Categorical), pl.concat_list("score")).write_parquet
    ),
    "npy": lambda f: written(lambda file: np.save(file, bare(f).to_numpy(np.float32))),
    "npy column": lambda f: written(lambda file: np.save(file, bare(f).to_numpy(">f8")[:, None])),
    "npy of text": lambda f: written(lambda file: np.save(file, f.to_numpy(str))),
    "npy of records": lambda f: written(
        lambda file: np.save(file, np.rec.fromarrays(list(arrays(f).values())))
    ),
    "npz": lambda f: written(lambda file: np.savez_compressed(file, epoch=3, **arrays(f))),
    "npz unnamed": lambda f: written(lambda file: np.savez(file, *arrays(f).values())),
    "mat": lambda f: written(lambda file: savemat(file, {"scores": bare(f).to_numpy()})),
    "mat with names": lambda f: written(lambda file: savemat(file, arrays(f), do_compression=True)),
    "mat struct of cells": lambda f: written(
        lambda file: savemat(
            file, {"result": {"id": f["id"].to_numpy(object), "score": f["score"].to_numpy()}}
        )
    ),
    "gz": lambda f: gzip.compress(csv(f).encode(), mtime=0),
    "gz of npy": lambda f: gzip.compress(FORMS["npy"](f), mtime=0),
    "zip": lambda f: zipped({"predictions": csv(f)}),
    "zip of a workbook": lambda f: zipped({"a.xlsx": workbook(a=table(f))}),
    "zip from macos": lambda f: zipped(
        {
            "out/": "",
            "out/a.csv": csv(f),
            "__MACOSX/out/._a.csv": "\0\5",
            "out/.DS_Store": "\0",
            "README.txt": "Hi",
        }
    ),
    "zip of folds": lambda f: zipped({f"out/fold{n}.csv": part.to_csv() for n, part in folds(f).items()}),
    "zip of folders": lambda f: zipped({f"{n}/test.txt": csv(p, header=False) for n, p in folds(f).items()}),
    "zip of bare folds": lambda f: zipped(
        {f"fold{n}.npy": FORMS["npy"](part) for n, part in folds(f).items()}
    ),
    "zip of indexed folds": lambda f: zipped(
        {f"fold{n}.csv": part["score"].reset_index(drop=True).to_csv() for n, part in folds(f).items()}
    ),
}


@pytest.fixture(scope="module")
def frame(ratings, predicted):
    return pd.DataFrame({"id": ratings.table["id"].to_list(), "score": predicted}).sample(
        frac=1, random_state=0
    )


@pytest.mark.parametrize("form", FORMS)
def test_gives_the_answers_of_the_clean_file(form, frame, read, ratings, predicted):
    assert read(FORMS[form](frame), ratings).values.tolist() == predicted.tolist()


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("title", "Ignored 1 line above the table."),
        ("footer", "Ignored a footer of 2 rows."),
        ("joined with its headers", "Ignored 1 repeat of the header."),
        ("extra columns", "Ignored 2 columns: `seconds`, `model`."),
        ("zip from macos", "Ignored `README.txt`."),
    ],
)
def test_notes_say_what_was_ignored(form, note, frame, read, ratings):
    assert read(FORMS[form](frame), ratings).notes == (note,)


def test_a_clean_file_has_no_notes(frame, read, ratings):
    assert read(csv(frame), ratings).notes == ()


@pytest.mark.parametrize("form", FORMS)
def test_a_damaged_file_gives_answers_or_a_rejection(form, frame, survives_damage, ratings):
    # Each MATLAB file starts a process.
    survives_damage(FORMS[form](frame), ratings, times=2 if form.startswith("mat") else 6)
