import polars as pl

from facebench.datasets.registry import read_dataset
from facebench.synthetic.datasets import write_qlfw
from facebench.synthetic.predictions import predictions
from tests.servers import Site


def test_board_sorts_compares_and_plots_as_on_sqlite(postgres, tmp_path):
    demo = write_qlfw(tmp_path, folds=3, pairs=60, lists=["al"])
    truth = read_dataset(demo.kind, demo.paths, demo.options).protocols[0].truth
    answers = []
    for name, url in (("sqlite", ""), ("postgresql", postgres.new_database())):
        site = Site(tmp_path / name, DATABASE_URL=url)
        site.run("import", "qlfw", *demo.paths)
        with site:
            api = site.client(site.add_user("lab")["token"])
            files = [predictions(truth, skill=0.4, seed=seed).write_csv() for seed in range(4)]
            ids = [api.score("qlfw/view2-al", file, f"Seed {seed}")["id"] for seed, file in enumerate(files)]
            boards = [
                [
                    (row["rank"], row["name"], row["metrics"])
                    for row in api.board("qlfw/view2-al", **query)["results"]
                ]
                for query in (
                    {},
                    {"sort": "eer"},
                    {"sort": "auc", "slice": "level=3"},
                    {"sort": "tar_at_far_1e-6"},
                )
            ]
            comparison = api.get("/api/v1/compare/", params={"a": ids[0], "b": ids[1]}).json()
            plot = api.get(f"/submissions/{ids[0]}/plots/roc.csv").text
            rejected = api.score("qlfw/view2-al", b'{"p\\u0000\\ud800": 1}')["problems"]
            answers.append((boards, comparison, plot, rejected))
    assert answers[0] == answers[1]
    assert pl.read_csv(plot.encode()).height > 10
