"""The record of format 1, and a running site that is restored from its backup."""

import json
import re
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.servers import Site, wait_for

BACKUP = Path(__file__).with_name("format-1.zip")
ANSWERS = Path(__file__).with_name("format-1.json")
RECORD = json.loads(ANSWERS.read_text(encoding="utf-8"))
ENTRIES = RECORD["entries"]

VISITOR, ORGANISER = "visitor", "synthetic-organiser"
VIEWERS = [VISITOR, *RECORD["accounts"]]
DATASETS = list(dict.fromkeys(protocol.split("/")[0] for protocol in RECORD["protocols"]))
SPLITS = ("default", "all", "public", "private")
METRICS_TOKEN = "synthetic-metrics-token"
# Format 1 gives one method name one row, whatever its training settings. A row for each is right too.
TWO_SETTINGS = "open-pairs/view1"


class Restored:
    """A running site, with a client for each viewer."""

    def __init__(self, site, stack):
        self.site, self.stack, self.browsers = site, stack, {}
        self.api = {
            name: stack.enter_context(site.client(RECORD["accounts"].get(name, {}).get("token")))
            for name in VIEWERS
        }

    def browser(self, name):
        """Signed in with the account's password."""
        if name not in self.browsers:
            browser = self.stack.enter_context(self.site.client())
            page = browser.get("/account/login/").text
            form = dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page))
            form |= {"login": name, "password": RECORD["accounts"][name]["password"]}
            assert browser.post("/account/login/", data=form).is_redirect, f"{name} cannot sign in"
            self.browsers[name] = browser
        return self.browsers[name]

    def file_of(self, entry):
        address = f"/submissions/{entry['id']}/file"
        return self.browser(entry["owner"]).get(address).raise_for_status().content

    def is_idle(self):
        with self.site.client(METRICS_TOKEN) as client:
            text = client.get("/metrics").raise_for_status().text
        depths = re.findall(r"^facebench_queue_depth\S* (\S+)$", text, re.MULTILINE)
        assert depths, text
        return not any(map(float, depths))


@contextmanager
def serving(backup, folder):
    site = Site(folder, "--processes", 1, METRICS_TOKEN=METRICS_TOKEN)
    site.run("restore", backup)
    with site, ExitStack() as stack:
        home = Restored(site, stack)
        # For the backup's own jobs, and for any rescoring that the upgrade starts.
        wait_for(home.is_idle, 300, pause=0.2)
        yield home
