"""The features that have no goal of their own, each on a small list and on a large one."""

import io
import re
from functools import partial
from zipfile import ZipFile

import numpy as np

from tests.servers import FACEBENCH, Site
from tests.speed import groups
from tests.speed.rows import alone, faster, megabytes, require_same, values_of
from tests.speed.timing import process, timed
from tests.speed.uploads import POLL_SECONDS, import_case, ranked, serving


def rows(inputs):
    with serving(inputs.folder / "features") as (site, client), site.client() as browser:
        _post_form(browser, "/account/login/", login="speed", password=site.user["password"])
        for case in inputs.lfw, inputs.pair_list(inputs.trials):
            protocol = timed(partial(import_case, site, case))
            yield alone(f"{case.title}: `facebench import`", protocol.seconds)
            rival = case.scores + np.random.default_rng(inputs.seed + 1).normal(0, 0.1, len(case.scores))
            rival = case.predictions("rival.csv", rival)
            other = ranked(client, protocol.result, rival.read_bytes())
            yield from _commands(site, protocol.result, case, rival)
            form = timed(partial(_upload_by_form, browser, client, protocol.result, case))
            require_same(values_of(form.result["result"]), case.usual.printed)
            yield faster("Form upload to ranked", form.seconds, "script", case.usual.seconds)
            yield from _downloads(client, protocol.result, form.result, other)
    demo = Site(inputs.folder / "demo", "--demo")
    ready = timed(demo.start)
    demo.stop()
    yield alone("`facebench serve --demo` until it answers", ready.seconds)
    yield from groups.rows(inputs)


def _commands(site, protocol, case, rival):
    env = site.env | {"FACEBENCH_TOKEN": site.user["token"]}
    check = process(FACEBENCH, "check", protocol, case.file, env=env)
    yield alone("`facebench check`", check.seconds)
    submit = process(FACEBENCH, "submit", protocol, case.file, "--name", "Command", "--json", env=env)
    require_same(values_of(submit.printed), case.usual.printed)
    yield faster("`facebench submit`", submit.seconds, "script", case.usual.seconds)
    report = process(FACEBENCH, "report", *case.source, case.file, rival, "--out", case.folder / "report")
    assert any((case.folder / "report").rglob("*.pdf"))
    yield alone("`facebench report` on two files", report.seconds, f"peak {megabytes(report.megabytes)}")


def _post_form(browser, address, files=None, **fields):
    browser.get(address).raise_for_status()
    fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
    return browser.post(address, data=fields, files=files).headers["Location"]


def _upload_by_form(browser, client, protocol, case):
    address = client.address(protocol).removeprefix("/api/v1") + "submit/"
    page = _post_form(browser, address, {"file": case.file.read_bytes()}, name="Form")
    return client.outcome(page.split("/")[-2], POLL_SECONDS)


def _downloads(client, protocol, ours, other):
    def get(address):
        return timed(lambda: client.get(address).raise_for_status())

    pair, page = f"?a={ours['id']}&b={other['id']}", f"/submissions/{ours['id']}/"
    compared = get(f"/api/v1/compare/{pair}")
    gap = values_of(ours["result"])["auc"] - values_of(other["result"])["auc"]
    require_same(compared.result.json()["metrics"]["auc"], {"difference": gap})
    yield alone("Compare two submissions", compared.seconds)

    shown = get(page)
    yield alone("A submission's page", shown.seconds)
    plots = list(dict.fromkeys(re.findall(r'plots/[\w-]+\.svg"', shown.result.text)))
    for when in "first", "again":
        drawn = [get(page + plot.rstrip('"')) for plot in plots]
        assert {"<svg" in plot.result.text for plot in drawn} == {True}
        yield alone(f"Its {len(plots)} plots, {when}", sum(plot.seconds for plot in drawn))

    bundle = get(page + "bundle.zip")
    yield alone(
        f"Its bundle of {len(ZipFile(io.BytesIO(bundle.result.content)).namelist())} files", bundle.seconds
    )
    board = client.address(protocol).removeprefix("/api/v1")
    exports = [get(f"{board}board.{format}") for format in ("csv", "json", "md", "tex")]
    assert all(ours["name"] in export.result.text for export in exports)
    yield alone("The board in all four formats", sum(export.seconds for export in exports))
