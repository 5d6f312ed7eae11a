"""An organiser who imports and corrects a long synthetic list of pairs through a real server's pages."""

import re

import httpx
import numpy as np
import polars as pl

from tests.servers import wait_for

POLL = {"HX-Request": "true"}


def answered(request):
    """Asks until a server that may be restarting answers."""

    def attempt():
        try:
            answer = request()
        except httpx.TransportError:
            return None
        return answer.status_code != 503 and answer

    return wait_for(attempt, 600, 0.2)


class Pairs:
    """A list in IJB's form, of which each correction flips one more label."""

    def __init__(self, folder, slug, pairs):
        self.slug, self.protocol, self.rows = slug, f"{slug}/verification", np.arange(pairs)
        self.labels, self.flipped = self.rows % 797 == 0, 0
        self.path = folder / slug / "ijbc_template_pair_label.txt"
        self.path.parent.mkdir(parents=True)
        self._write()

    def _write(self):
        columns = {"a": self.rows % 3531, "b": 3531 + self.rows // 3531, "label": self.labels.astype(np.int8)}
        pl.DataFrame(columns).write_csv(self.path, separator=" ", include_header=False)

    def flip(self):
        self.flipped += 1
        self.labels[self.flipped] ^= True
        self._write()

    def scores(self, seed):
        return (np.random.default_rng(seed).normal(size=len(self.rows)) + 2 * (self.rows % 797 == 0)).round(6)

    def file(self, seed):
        return pl.DataFrame({"score": self.scores(seed)}).write_csv(include_header=False).encode()

    def auc(self, seed):
        """From the genuine pairs' ranks, with none of the server's code."""
        ranks = pl.Series(self.scores(seed)).rank().to_numpy()[self.labels]
        return (ranks.sum() - len(ranks) * (len(ranks) + 1) / 2) / (len(ranks) * (~self.labels).sum())


class Organiser:
    def __init__(self, site, name="olga"):
        password = site.add_user(name, "--organiser")["password"]
        self.browser = site.client()
        assert self.post("/account/login/", login=name, password=password).is_redirect

    def post(self, address, files=None, *, page=None, **fields):
        shown = answered(lambda: self.browser.get(page or address))
        fields["csrfmiddlewaretoken"] = re.search(r'token" value="(\w+)', shown.text)[1]
        return answered(lambda: self.browser.post(address, data=fields, files=files))

    def _send(self, address, pairs, **fields):
        """Gives the address of the import's page."""
        with pairs.path.open("rb") as file:
            return self.post(address, {"lists": (pairs.path.name, file)}, **fields).headers["Location"]

    def create(self, pairs):
        return self._send("/organise/new/", pairs, title=pairs.slug, slug=pairs.slug, kind="ijb")

    def correct(self, pairs):
        return self._send(f"/organise/datasets/{pairs.slug}/correct/", pairs)

    def outcome(self, page):
        def ended():
            answer = answered(lambda: self.browser.get(page))
            return answer.status_code != 202 and answer

        return wait_for(ended, 600)

    def agree(self, page):
        asked = self.outcome(page).text
        assert "1 label changed, 0 of" in asked, asked
        assert self.post(page, confirmed=re.search(r'"confirmed" value="(\w+)', asked)[1]).is_redirect

    def publish(self, page):
        overview = self.outcome(page).headers["Location"]
        assert self.post(overview + "publish/", page=overview).is_redirect
