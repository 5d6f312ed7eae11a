"""`facebench report --suite`, from the file to the typeset table."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import facebench
from facebench.cli.main import main
from facebench.synthetic.datasets import write_lfw

NAMES = ["LFW", "CFP-FP", "CPLFW", "AgeDB-30", "CALFW", "IJB-B", "IJB_C & 100%"]
METHODS = {"Ours_1 & co": 3, "A long name of a baseline, ResNet-100": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Synthetic scores of two methods on one synthetic list, under seven names."""
    folder = tmp_path_factory.mktemp("suite")
    path = write_lfw(folder, folds=2, pairs=30).paths[0]
    genuine = facebench.load("lfw", path).spec.truth.table["label"].to_numpy()
    lines = [
        "[protocols]",
        *(f'"{name}" = {{ kind = "lfw", path = "{path.relative_to(folder)}" }}' for name in NAMES),
    ]
    for method, skill in METHODS.items():
        np.save(folder / f"{skill}.npy", np.random.default_rng(0).normal(skill * genuine))
        lines += [f'[methods."{method}"]', *(f'"{name}" = "{skill}.npy"' for name in NAMES)]
    (folder / "row.toml").write_text("\n".join(lines))
    return folder, path


def report(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)])


@pytest.mark.slow
def test_the_command_gives_the_table_of_the_python_api_and_it_compiles(folder, tmp_path_factory, typeset):
    (folder, path), out = folder, tmp_path_factory.mktemp("out")
    suite = facebench.Suite(dict.fromkeys(NAMES, facebench.load("lfw", path)))
    table = suite.table(
        {name: suite.score(dict.fromkeys(NAMES, folder / f"{skill}.npy")) for name, skill in METHODS.items()}
    )
    assert report("--suite", folder / "row.toml", "--out", out).stdout.startswith(repr(table))
    assert json.loads(report("--json", f"--suite={folder / 'row.toml'}").stdout) == table.to_json()
    files = {str(file.relative_to(out)): file.read_bytes() for file in out.rglob("*.*")}
    assert files["tables/suite.tex"].decode() == table.to_latex()
    assert table.to_latex().count(r"\begin{table") == 1
    text, log = typeset(files)
    assert "Average" in text
    assert not re.search("Overfull|undefined|too large", log)


def test_the_file_in_the_docs_scores_real_files(data, tmp_path):
    for name, path in {
        "pairs.txt": "lfw/pairs.txt",
        "Protocol.zip": "cfp/Protocol.zip",
        "agedb_30_list.npy": "agedb/agedb_30_list.npy",
        "distances.npy": "agedb/distances.npy",
        "lfw.npz": "embeddings/lfw-dlib.npz",
        "cfp.npz": "embeddings/cfp-dlib.npz",
    }.items():
        (tmp_path / name).symlink_to(data / path)
    np.savetxt(tmp_path / "similarities.csv", np.random.default_rng(0).normal(np.arange(6000) % 600 < 300))
    docs = (Path(__file__).parents[3] / "docs/suites.md").read_text()
    (tmp_path / "row.toml").write_text(re.search(r"```toml\n(.*?)```", docs, re.DOTALL)[1])
    ours, old = json.loads(report("--suite", tmp_path / "row.toml", "--json").stdout)["results"]
    assert ours["protocols"]["AgeDB-30"]["value"] == pytest.approx(0.754167, abs=1e-6)
    assert (ours["rank"], old["lacks"]) == (1, ["CFP-FP", "AgeDB-30"])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[protocols]", "[protocols", "slip.toml: This is not TOML"),
        ("[protocols]", "[protocol]", "`protocol` is none of the keys"),
        ('kind = "lfw",', "", "protocols.LFW: It needs `kind`"),
        ('kind = "lfw",', 'kind = "lwf",', "protocols.LFW: `lwf` is not a kind"),
        ('kind = "lfw",', 'kind = "lfw", scale = [1],', "`scale` cannot be"),
        ('kind = "lfw",', 'kind = "lfw", primary = "eer",', "have no mean"),
        ('"LFW" = "3.npy"', 'LWF = "3.npy"', "`LWF` is none of the keys LFW"),
        ('"3.npy"', '"none.npy"', "no such file"),
        ('"3.npy"', '{ scores = "3.npy", polarity = "angle" }', "takes similarity or distance"),
        ('"3.npy"', '{ embeddings = "3.npy", polarity = "distance" }', "none of the keys embeddings, metric"),
    ],
)
def test_a_slip_in_the_file_is_named_and_nothing_is_written(folder, tmp_path, old, new, words):
    file = folder[0] / "slip.toml"
    file.write_text((folder[0] / "row.toml").read_text().replace(old, new, 1))
    done = report("--suite", file, "--out", tmp_path / "out")
    assert done.exit_code == 1
    assert words in done.stderr
    assert not (tmp_path / "out").exists()
