import pytest

from tests.servers import Site


def test_two_uploads_of_real_embeddings_put_the_papers_row_on_a_suites_board(data, tmp_path):
    site = Site(tmp_path)
    site.run("import", "lfw", data / "lfw/pairs.txt")
    site.run("import", "cfp", data / "cfp/Protocol.zip")
    site.run("suite", "verification", "lfw/view2", "cfp/ff", "cfp/fp")
    token = site.add_user("lab")["token"]
    lacks = []
    with site, site.client() as visitor:
        for dataset in ("lfw", "cfp"):
            file = data / f"embeddings/{dataset}-dlib.npz"
            site.run("submit", dataset, file, "--embeddings", "--name", "dlib", token=token)
            (row,) = visitor.get("/api/v1/suites/verification/leaderboard/").json()["results"]
            lacks.append(row["lacks"])
    assert (lacks, row["rank"], row["name"]) == ([["cfp/ff", "cfp/fp"], []], 1, "dlib")
    values = {name: each["value"] for name, each in row["protocols"].items()}
    assert values == pytest.approx({"lfw/view2": 0.984167, "cfp/ff": 0.935571, "cfp/fp": 0.690286}, abs=1e-6)
    overall = row["overall"]
    assert [overall["value"], *overall["ci"]] == pytest.approx([0.8700, 0.8641, 0.8755], abs=5e-5)
