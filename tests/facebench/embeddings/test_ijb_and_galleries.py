import io
import shutil

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import facebench
from facebench.cli.main import main
from facebench.datasets.truth import Truth
from facebench.embeddings.answers import answers_of
from facebench.embeddings.contents import Embeddings
from facebench.embeddings.vectors import check_embeddings
from facebench.sealing.kit import Kit
from facebench.sealing.seal import seal
from tests.facebench.embeddings.brute_force import all_scores, tar

pytestmark = pytest.mark.filterwarnings("error")
SUBJECTS, PROBES = 60, 900


class Synthetic:
    """A meta folder of IJB's form, with embeddings. Templates 1 to 60 are the galleries."""

    def __init__(self, folder):
        random = np.random.default_rng(0)
        self.folder = folder
        self.subjects = np.append(np.arange(SUBJECTS), random.integers(0, SUBJECTS, PROBES))
        template = random.permutation(
            np.repeat(np.arange(len(self.subjects)), random.integers(1, 6, len(self.subjects)))
        )
        media, weight = (
            10 * template + random.integers(0, 2, len(template)),
            random.random(len(template)).round(3),
        )
        self.matrix = random.normal(size=(SUBJECTS, 16))[self.subjects[template]] + 2 * random.normal(
            size=(len(template), 16)
        )
        pooled = np.zeros((len(self.subjects), 16))
        for each in np.unique(media):
            pooled[each // 10] += (self.matrix * weight[:, None])[media == each].mean(axis=0)
        self.scores = all_scores(pooled, "cosine")[SUBJECTS:, :SUBJECTS]
        self.same = self.subjects[SUBJECTS:, None] == np.arange(SUBJECTS)
        self.write(
            "face_tid_mid.txt",
            (f"{n + 1}.jpg {t + 1} {m}" for n, (t, m) in enumerate(zip(template, media, strict=True))),
        )
        self.write("name_5pts_score.txt", (f"{n + 1}.jpg {'4.5 ' * 10}{w}" for n, w in enumerate(weight)))
        self.write(
            "template_pair_label.txt",
            (f"{g + 1} {SUBJECTS + p + 1} {same:d}" for (p, g), same in np.ndenumerate(self.same)),
        )
        lists = {
            "gallery_G1": range(25),
            "gallery_G2": range(25, SUBJECTS),
            "probe_mixed": range(SUBJECTS, len(pooled)),
        }
        for name, templates in lists.items():
            rows = (f"{t + 1},{self.subjects[t] + 7},img/{n}.jpg" for t in templates for n in range(2))
            self.write(f"1N_{name}.csv", ["TEMPLATE_ID,SUBJECT_ID,FILENAME", *rows])

    def write(self, name, lines):
        (self.folder / f"ijbc_{name}").write_text("\n".join(lines))


@pytest.fixture(scope="module")
def ijb(tmp_path_factory):
    return Synthetic(tmp_path_factory.mktemp("meta"))


@pytest.fixture
def folder(ijb, tmp_path):
    return shutil.copytree(ijb.folder, tmp_path / "meta")


def test_verification_pools_templates_and_still_takes_scores(ijb):
    protocol = facebench.load("ijb", ijb.folder)
    result = protocol.score_embeddings(ijb.matrix)
    assert protocol.images[:2] == ["1.jpg", "2.jpg"]
    assert result.answers == pytest.approx(ijb.scores.ravel(), abs=1e-10)
    assert result["tar_at_far_1e-3"].value == tar(ijb.scores[ijb.same], ijb.scores[~ijb.same], 3)
    assert "weighted by its detector score and averaged within its video" in result.notes[-1]
    assert protocol.spec.truth.table["subject_a"].n_unique() == SUBJECTS
    assert protocol.score(ijb.scores.ravel()).metrics == result.metrics


def test_identification_searches_each_gallery_apart(ijb):
    protocol = facebench.load("ijb", ijb.folder, protocol="identification")
    result = protocol.score_embeddings(ijb.matrix)
    ranks, tpirs = [], []
    for part in slice(25), slice(25, None):
        scores, same = ijb.scores[:, part], ijb.same[:, part]
        mated = same.any(axis=1)
        first = scores[mated].argmax(axis=1) == same[mated].argmax(axis=1)
        ranks.append(first.mean())
        tpirs.append(tar(np.where(first, scores[same], -np.inf), scores[~mated].max(axis=1), 1))
    tpir = result["tpir_at_fpir_1e-1"]
    assert (result["rank_1"].value, tpir.value) == pytest.approx((np.mean(ranks), np.mean(tpirs)))
    assert tpir.ci[0] < tpir.value < tpir.ci[1] < result["rank_1"].value
    assert "It needs 3,000 strangers" in result["tpir_at_fpir_1e-3"].reason
    assert result.series["cmc"]["rate"][0] == pytest.approx(np.mean(ranks))
    matrix = pl.DataFrame(ijb.scores, [str(subject + 7) for subject in range(SUBJECTS)])
    by_scores = protocol.score(matrix.with_columns(id=pl.Series(protocol.trials["id"])))
    assert (by_scores.metrics, by_scores.series) == (result.metrics, result.series)
    noisy = protocol.score_embeddings(ijb.matrix + 2 * np.random.default_rng(1).normal(size=ijb.matrix.shape))
    assert facebench.compare(result, noisy)["tpir_at_fpir_1e-1"].p < 0.05


def test_stored_truth_keeps_its_templates_and_galleries(ijb, tmp_path):
    truth = facebench.load("ijb", ijb.folder, protocol="identification").spec.truth
    with (tmp_path / "truth").open("wb") as file:
        truth.write(file)
    read = Truth.read(tmp_path / "truth")
    assert (read.brief, read.digest) == (truth.brief, truth.digest)
    assert read.digest != Truth(truth.brief, truth.table, truth.images.drop("weight")).digest


@pytest.mark.parametrize(
    ("name", "words"),
    [("name_5pts_score.txt", "not weighted"), ("1N_probe_mixed.csv", "There is no identification")],
)
def test_missing_list_is_noted(ijb, folder, name, words):
    (folder / f"ijbc_{name}").unlink()
    assert any(words in note for note in facebench.load("ijb", folder).score_embeddings(ijb.matrix).notes)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("name_5pts_score.txt", lambda lines: lines[:-1], "not those of ijbc_face_tid_mid.txt"),
        ("name_5pts_score.txt", lambda lines: [*lines[:-1], lines[-1] + "x"], "is not a score"),
        ("template_pair_label.txt", lambda lines: [*lines, "1 5000 0"], "no image of the template `5000`"),
        ("1N_gallery_G1.csv", lambda lines: [*lines, "1,99,x"], "line 52: `99` under `SUBJECT_ID`"),
        ("1N_gallery_G1.csv", lambda lines: [*lines, "30,36,x"], "Both galleries hold the subjects `36`"),
    ],
)
def test_lists_that_disagree_are_rejected(ijb, folder, name, change, words):
    path = folder / f"ijbc_{name}"
    path.write_text("\n".join(change(path.read_text().splitlines())))
    with pytest.raises(facebench.Rejected, match=words):
        facebench.load("ijb", folder).score_embeddings(ijb.matrix)


def test_real_galleries_of_ijb_c_are_read(data, tmp_path):
    probes = tmp_path / "ijbc_1N_probe_mixed.csv"
    probes.write_text("TEMPLATE_ID,SUBJECT_ID\n900001,1\n900002,12444\n")
    brief = facebench.load("ijb", data / "ijb-c", probes).spec.truth.brief
    assert (brief.galleries, len(brief.gallery)) == ((1772, 1759), 3531)


def test_sealed_templates_give_the_scores_of_the_open_ones(ijb):
    protocol = facebench.load("ijb", ijb.folder)
    sealed = seal(protocol.dataset, key=b"key", keep_ids=False, previous={}, embeddings_only=True)
    (truth,), kit = (
        (each.truth for each in sealed.spec.protocols),
        Kit.unpack(io.BytesIO(sealed.kit), name=""),
    )
    issued = pl.Series(protocol.images).replace_strict(kit.images["source"], kit.images["issued"])
    vectors = check_embeddings(Embeddings(ijb.matrix, {"image": issued}), truth.trials(sealed=True))
    assert answers_of(vectors, truth) == pytest.approx(
        ijb.scores.ravel()[truth.table["source_id"]], abs=1e-10
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "protocol", "plot", "words"),
    [
        ("ijb", "identification", "open-set", "mean over the galleries"),
        ("image-list", "all-pairs", "roc", "impostor pairs"),
    ],
)
def test_paper_bundle(ijb, tmp_path, kind, protocol, plot, words):
    members = facebench.load("ijb", ijb.folder).spec.truth.images
    subjects = ijb.subjects[members["template"].to_numpy() - 1]
    members.drop("weight").with_columns(subject=subjects, slice_half=subjects % 2).write_csv(
        tmp_path / "list.csv"
    )
    np.save(tmp_path / "ours.npy", ijb.matrix)
    np.save(tmp_path / "theirs.npy", ijb.matrix[:, :12])
    path, out = ijb.folder if kind == "ijb" else tmp_path / "list.csv", tmp_path / "paper"
    arguments = [
        "report",
        kind,
        path,
        *tmp_path.glob("*.npy"),
        "--protocol",
        protocol,
        "--embeddings",
        "--out",
        out,
    ]
    ended = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert ended.exit_code == 0, ended.output
    assert (out / f"plots/{plot}.pdf").is_file()
    assert (out / "tables/comparison.tex").is_file()
    methods = (out / "methods.tex").read_text()
    assert words in methods
    assert "A template is the sum" in methods
