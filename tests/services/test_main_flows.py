"""A challenge from its import to its reveal, by its pages, on the services of deploy/compose.yaml."""

import csv
import io
import re
from contextlib import ExitStack
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from tests.pages import Page
from tests.servers import free_port, wait_for
from tests.services.cluster import Cluster
from tests.services.mail import mail_server

PASSWORD, FORGOTTEN = "a long phrase", "an earlier phrase"
PROTOCOL, DATASET = "moods/main", "/datasets/moods/"
BOARD, ORGANISE = DATASET + "protocols/main/", "/organise" + DATASET
# Even rows are public. The private half has 100 bright and 100 dim photos.
ROWS = range(400)
PUBLIC, PRIVATE = ROWS[::2], ROWS[1::2]
LABELS = [("happy", "sad", "sad")[row % 3] for row in ROWS]
LIGHT = [("bright", "dim")[row % 4 // 2] for row in ROWS]
BRIGHT, DIM = ([row for row in PRIVATE if LIGHT[row] == light] for light in ("bright", "dim"))


def flipped(rows):
    return [
        {"happy": "sad", "sad": "happy"}[label] if row in rows else label for row, label in enumerate(LABELS)
    ]


def truth_file(labels):
    rows = (f"face{row},{labels[row]},{('public', 'private')[row % 2]},{LIGHT[row]}" for row in ROWS)
    return "moods.csv", "\n".join(["id,label,split,slice_light", *rows])


# The organiser first mislabels ten public and ten private photos.
MISLABELLED = flipped({*PUBLIC[-10:], *DIM[-10:]})
ANSWERS = {
    "ada": flipped({*PUBLIC[:4], *BRIGHT[:2], *DIM[:30]}),
    "bo": flipped({*PUBLIC[:20], *BRIGHT[:10], *DIM[:6]}),
    "cy": flipped({*PUBLIC[-10:], *BRIGHT[:20], *DIM[:4]}),
}
NAMES = {"ada": "Überlänge", "bo": "Net 100%", "cy": "Plain"}


def expected(labels, rows):
    """Each team's accuracy, best first."""
    accuracies = {
        team: sum(answers[row] == labels[row] for row in rows) / len(rows)
        for team, answers in ANSWERS.items()
    }
    return sorted(accuracies.items(), key=lambda each: -each[1])


def forms_on(page):
    return Page(SimpleNamespace(request={"PATH_INFO": str(page.url)}, content=page.content)).forms


class Person:
    """Follows links and presses buttons, through the proxy."""

    def __init__(self, proxy):
        self.proxy, self.client = proxy, proxy.client()
        self.client.follow_redirects = True

    def open(self, address, **query):
        """Waits out any page of progress."""

        def loaded():
            page = self.client.get(address, params=query or None)
            return page.status_code != 202 and "<progress" not in page.text and page

        return wait_for(loaded, 300, 0.2).raise_for_status()

    def send(self, form, files=None, **changes):
        headers = {"Origin": self.proxy.url}
        page = self.client.post(form.action, data=form.values | changes, files=files, headers=headers)
        assert page.is_success, page.text
        return self.open(page.url) if "<progress" in page.text else page

    def press(self, address, button, files=None, /, **changes):
        form = next(form for form in forms_on(self.open(address)) if button in (form.button, None))
        return self.send(form, files, **changes)

    def agree(self, page):
        return self.send(next(form for form in forms_on(page) if "confirmed" in form.values))

    def sign_in(self, name, password):
        assert f">{name}</a>" in self.press("/account/login/", None, login=name, password=password).text
        return self


@pytest.fixture
def services(tmp_path, program, postgres):
    with ExitStack() as stack:
        inbox = stack.enter_context(mail_server(port := free_port()))
        mail = {"FACEBENCH_EMAIL_URL": f"smtp://127.0.0.1:{port}"}
        yield Cluster(stack, tmp_path, program, postgres, seeded=False, **mail), inbox


def test_challenge_runs_from_its_import_to_its_reveal(services):
    cluster, inbox = services
    account = cluster.web.add_user("olga", "--organiser")
    olga, visitor = Person(cluster.proxy).sign_in("olga", account["password"]), cluster.proxy.client()

    def board(**query):
        rows = visitor.board(PROTOCOL, **query)["results"]
        return [(row["team"], round(row["metrics"]["accuracy"]["value"], 9)) for row in rows]

    import_and_publish(olga, visitor)
    people = {"ada": sign_up_by_mail(cluster.proxy, inbox, "ada")} | enter_roster(olga, ["bo", "cy"])
    people["ada"].press(DATASET + "team/", "Ask to enter")
    olga.press(ORGANISE + "entrants/", "Approve")
    ids = {name: submit(person, name) for name, person in people.items()}
    assert board() == expected(MISLABELLED, PUBLIC) == [("cy", 1), ("ada", 0.93), ("bo", 0.85)]
    assert visitor.get(BOARD, params={"slice": "light=dim"}).status_code == 400
    assert [board(q=words) for words in ("überl", "%", "CY")] == [
        [("ada", 0.93)],
        [("bo", 0.85)],
        [("cy", 1)],
    ]

    preview = olga.press(ORGANISE + "correct/", "Preview", {"lists": truth_file(LABELS)})
    assert "20 labels" in preview.text
    assert board() == expected(MISLABELLED, PUBLIC)
    olga.agree(preview)
    wait_for(lambda: board() != expected(MISLABELLED, PUBLIC), 300)
    assert board() == expected(LABELS, PUBLIC) == [("ada", 0.98), ("cy", 0.95), ("bo", 0.9)]

    now = datetime.now(UTC).replace(tzinfo=None).isoformat()
    olga.press(ORGANISE + "phases/main/edit/", "Save", closes_at=now)
    olga.agree(olga.press(ORGANISE, "Reveal"))
    assert board() == expected(LABELS, PRIVATE) == [("bo", 0.92), ("cy", 0.88), ("ada", 0.84)]
    assert board(slice="light=bright") == expected(LABELS, BRIGHT)
    assert board(slice="light=dim") == expected(LABELS, DIM)
    assert [team for team, _ in board(sort="accuracy_deviation/light")] == ["bo", "cy", "ada"]
    assert [team for team, _ in board(sort="macro_f1", slice="light=dim")] == ["cy", "bo", "ada"]

    ada = people["ada"]
    assert "down from public rank 1" in ada.open(BOARD).text
    assert "Rank 3" in ada.open(f"/submissions/{ids['ada']}/").text
    assert "<svg" in ada.open(f"/submissions/{ids['ada']}/plots/by-light.svg").text
    comparison = ada.open("/api/v1/compare/", a=ids["bo"], b=ids["ada"]).json()
    assert comparison["metrics"]["accuracy"]["difference"] == pytest.approx(0.08)
    assert "light: dim" in ada.open("/compare/", a=ids["bo"], b=ids["ada"]).text
    exported = csv.DictReader(io.StringIO(ada.open(BOARD + "board.csv").content.decode("utf-8-sig")))
    assert [row["Method"] for row in exported] == [NAMES[team] for team, _ in board()]

    assert not list(cluster.web.home.parents[1].glob("*/home/files"))
    assert "Traceback" not in cluster.web.log.read_text() + cluster.worker.log.read_text()


def import_and_publish(olga, visitor):
    fields = {"title": "Moods", "slug": "moods", "task": "classification", "keep_ids": "on"}
    assert (
        olga.press("/organise/new/", "Save", {"lists": truth_file(MISLABELLED)}, **fields).url.path
        == ORGANISE
    )
    assert visitor.get(BOARD).status_code == 404
    olga.press(ORGANISE, "Publish")
    assert "Moods" in visitor.get("/", params={"q": "mood"}).text
    assert "happy" not in visitor.get(visitor.address(PROTOCOL) + "trials.csv").raise_for_status().text


def sign_up_by_mail(proxy, inbox, name):
    person, address = Person(proxy), f"{name}@example.org"
    person.press(
        "/account/signup/", None, username=name, email=address, password1=FORGOTTEN, password2=FORGOTTEN
    )
    assert inbox[address].startswith(proxy.url)
    person.press(inbox[address], None)
    person.press("/account/password/reset/", None, email=address)
    person.press(inbox[address], None, password1=PASSWORD, password2=PASSWORD)
    return person.sign_in(name, PASSWORD)


def enter_roster(olga, names):
    logins = olga.press(
        ORGANISE + "roster/", "Save", {"roster": ("class.csv", "\n".join(["username", *names]))}
    )
    rows = csv.DictReader(io.StringIO(logins.content.decode("utf-8-sig")))
    return {row["username"]: Person(olga.proxy).sign_in(row["username"], row["password"]) for row in rows}


def submit(person, name):
    """One uses the form, and the others a token. Gives the submission's id."""
    content = "\n".join(["id,class", *(f"face{row},{ANSWERS[name][row]}" for row in ROWS)])
    if name == "ada":
        card = person.press(BOARD + "submit/", "Submit", {"file": ("answers.csv", content)}, name=NAMES[name])
        assert "Rank 1" in card.text
        return card.url.path.split("/")[2]
    page = person.press("/account/", "Make a token", name="script")
    scored = person.proxy.client(re.search(r"\b[0-9a-f]{64}\b", page.text)[0]).score(
        PROTOCOL, content, NAMES[name]
    )
    assert scored["status"] == "scored", scored
    return scored["id"]
