import pandas as pd
import pytest

import facebench
from tests.servers import Site, free_port

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client(tmp_path_factory, lists):
    with Site(tmp_path_factory.mktemp("site"), "--processes", 1) as site:
        site.run("import", "lfw", lists)
        yield facebench.Client(site.url + "/", site.add_user("lab")["token"])


def test_server_gives_the_local_result_for_data_in_memory(client, pairs, scores):
    ids = pairs.trials["id"]
    by_id = dict(zip(ids, -scores, strict=True))
    for answers in (-scores, by_id, pd.Series(by_id).sort_values(), pd.DataFrame({"id": ids, "d": -scores})):
        result = client.submit("lfw/view2", answers, name="Mine", polarity="distance")
        assert result.metrics == pairs.score(-scores, polarity="distance").metrics
    first = client.submit("lfw/view2", scores, name="Another")
    assert (first.rank, result.rank) == (1, None)
    assert repr(first).endswith(f"Rank 1\n{client.url}/submissions/{first.id}/")


def test_bad_answers_are_rejected_and_other_trouble_is_the_servers(client, scores):
    assert client.check("lfw/view2", scores)["problems"] == []
    with pytest.raises(facebench.Rejected, match=r"Line 2: .*FAIL"):
        client.submit("lfw/view2", [0.5, None, *scores[2:].tolist()], name="Mine")
    with pytest.raises(facebench.ServerError, match="nothing at this address"):
        client.submit("lfw/view3", scores, name="Mine")
    with pytest.raises(facebench.ServerError, match="No facebench server answers"):
        facebench.Client(f"http://127.0.0.1:{free_port()}", "abc").check("lfw/view2", scores)
