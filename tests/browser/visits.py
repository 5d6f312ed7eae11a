"""Every kind of page, and who opens it. The names in braces come from the scene."""

from typing import NamedTuple

PAIRS, RATINGS, SEALED = "/datasets/demo-quality/", "/datasets/demo-beauty/", "/datasets/demo-challenge/"
BOARD, SEALED_BOARD = PAIRS + "protocols/view2-al/", SEALED + "protocols/main/"
PHASES = "/datasets/demo-phases/"
SUITE = "/suites/demo-quality-view2/"


class Visit(NamedTuple):
    who: str | None
    address: str
    # Words that tell the page from the one to which a wrong address would lead.
    words: str
    # Pressed on the way, for a page that only a form leads to.
    buttons: tuple = ()
    # Typed before that, by label.
    typed: dict | None = None


VISITORS = {
    "home": ("/", "leaderboards"),
    "dataset": (PAIRS, "Methods by impairment"),
    "dataset of ratings": (RATINGS, "The data in plots"),
    "dataset of galleries": ("/datasets/demo-mirror/", "What mirroring recovers"),
    "sealed dataset": (SEALED, "Protocols"),
    "challenge": (PHASES, "Timeline"),
    "board": (BOARD, "3 entries"),
    "sorted slice": (BOARD + "?slice=level%3D2&sort=eer", "The values rest on"),
    "board with papers": (RATINGS + "protocols/cv5/?sort=rmse", "Reported in a paper"),
    "empty board": (PAIRS + "protocols/view1-al/", "No entries yet"),
    "sealed board": (SEALED_BOARD, "Until the reveal"),
    "revealed board": ("/datasets/revealed/protocols/main/", "final board"),
    "card of ratings": ("/submissions/{ratings_card}/", "Rank 2"),
    "card of galleries": ("/submissions/{busts_card}/", "Rank "),
    "revealed card": ("/submissions/{revealed_card}/", "private"),
    "comparison": ("/compare/?a={card}&b={rival}", "Swap A and B"),
    "slip in ticking": (BOARD + "compare/?row={card}", "You ticked 1"),
    "suites": ("/suites/", "Suites"),
    "sorted suite": (SUITE + "?sort=demo-quality/view2-gb", "How to get a row"),
    "API": ("/api/docs/", "/leaderboard/"),
    "sign in": ("/account/login/", "Sign In"),
    "sign up": ("/account/signup/", "Sign Up"),
    "inactive": ("/account/inactive/", "inactive"),
    "wrong password": ("/account/login/", "not correct", ("Sign In",), {"Username": "una", "Password": "x"}),
    "no mail under way": ("/account/confirm-email/", "not confirmed yet"),
    "mail sent": ("/account/login/", "We have sent", ("Sign In",), {"Username": "una", "Password": "secret"}),
    "confirm an address": ("/account/confirm-email/{confirmation}/", "ada@example.org"),
    "forgotten password": ("/account/password/reset/", "Password Reset"),
    "reset sent": ("/account/password/reset/done/", "Password Reset"),
    "new password": ("/account/password/reset/key/{reset}/", "New Password"),
    "password changed": ("/account/password/reset/key/done/", "changed"),
    "not found": ("/nothing/", "nothing at this address"),
    "refusal": (SEALED_BOARD + "?split=private", "cannot be shown"),
    "bad request": ("/template/400.html", "Bad request"),
    "server error": ("/template/500.html", "Server error"),
}
ENTRANTS = {
    "card": ("/submissions/{card}/", "Where it does worst"),
    "sealed card": ("/submissions/{sealed_card}/", "public"),
    "hidden": ("/submissions/{hidden}/", "trained on the test images"),
    "waiting": ("/submissions/{waiting}/", "Waiting for a worker"),
    "rejected": ("/submissions/{rejected}/", "rejected"),
    "question": ("/submissions/{unclear}/", "The first rows"),
    "checked": ("/submissions/{checked}/", "The format is right"),
    "edit": ("/submissions/{card}/edit/", "Method name"),
    "withdrawal": ("/submissions/{card}/edit/", "Cancel", ("Withdraw",)),
    "my submissions": ("/submissions/", "My submissions"),
    "upload": (BOARD + "submit/", "Prediction file"),
    "sealed upload": (SEALED_BOARD + "submit/", "Prediction file"),
    "embeddings": ("/datasets/demo-embeddings/embeddings/", "Compare them by"),
    "results of embeddings": ("/uploads/{upload}/", "Embedded net"),
    "team": (PAIRS + "team/", "Members"),
    "entrant's challenge": (PHASES, "submissions left"),
    "notices": ("/notices/", "The close is a month away"),
    "account": ("/account/", "The cluster of the laboratory"),
    "addresses": ("/account/email/", "ada@example.org"),
    "change the password": ("/account/password/change/", "Current Password"),
    "confirm the password": ("/account/reauthenticate/", "Password"),
    "sign out": ("/account/logout/", "Sign Out"),
    "delete the account": ("/account/delete/", "Delete"),
}
NEWCOMERS = {
    "invited": ("/account/", "invite"),
    "no submissions": ("/submissions/", "Nothing yet"),
    "terms": ("/datasets/demo-mirror/team/", "research alone"),
    "join": (PAIRS + "join/{invitation}/", "Join"),
}
ORGANISERS = {
    "organise": ("/organise/", "Datasets that you organise"),
    "new dataset": ("/organise/new/", "Create a dataset"),
    "import": ("/organise/imports/{importing}/", "Importing Passports"),
    "choose the columns": ("/organise/imports/{columns}/", "Which column is which?"),
    "overview of phases": ("/organise" + PHASES, "Development"),
    "add a protocol": (f"/organise{PHASES}add-protocol/", "Add a protocol"),
    "add a phase": (f"/organise{PHASES}add-phase/", "Add a phase"),
    "a phase": (f"/organise{PHASES}phases/final/edit/", "The phase"),
    "overview": ("/organise" + SEALED, "Downloads"),
    "overview with a queue": ("/organise" + PAIRS, "Waiting net"),
    "overview with papers": ("/organise" + RATINGS, "reported in papers"),
    "draft": ("/organise/datasets/draft/", "Delete this draft"),
    "edit the dataset": (f"/organise{SEALED}edit/", "Title"),
    "correct": (f"/organise{PAIRS}correct/", "Versions"),
    "log": (f"/organise{SEALED}log/", "Entered a roster"),
    "rules": (f"/organise{SEALED_BOARD}edit/", "Title"),
    "a paper's result": (f"/organise{BOARD}reported/", "Citation"),
    "all results": (f"/organise{SEALED_BOARD}results/?sort=public", "Hidden net"),
    "entrants": (f"/organise{SEALED}entrants/", "somebody_who_waits"),
    "a team": (f"/organise{SEALED}teams/{{sealed_team}}/", "ada"),
    "an entrant": (f"/organise{SEALED}entrants/{{student}}/", "Keep them out"),
    "a new password": (
        f"/organise{SEALED}entrants/{{student}}/",
        "new password of",
        ("Reset password", "Reset"),
    ),
    "organisers": (f"/organise{SEALED}organisers/", "Invite an organiser"),
    "announcements": (f"/organise{SEALED}announcements/", "The close is a month away"),
    "edit a paper's result": (f"/organise{RATINGS}reported/{{paper}}/edit/", "Citation"),
    "baseline": (f"/organise{BOARD}baseline/", "Prediction file"),
    "baseline's embeddings": ("/organise/datasets/demo-embeddings/baseline/", "baseline"),
    "declared fields": (f"/organise{PAIRS}submissions/{{card}}/declared/", "Training data"),
    "roster": (f"/organise{SEALED}roster/", "oster"),
    "own suites": ("/organise/suites/", "uite"),
    "new suite": ("/organise/suites/new/", "All open, or all sealed"),
    "edit a suite": (f"/organise{SUITE}edit/", "Columns"),
}
VISITS = {
    name: Visit(who, *visit)
    for who, visits in {None: VISITORS, "ada": ENTRANTS, "newcomer": NEWCOMERS, "olga": ORGANISERS}.items()
    for name, visit in visits.items()
}
