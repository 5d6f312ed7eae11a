"""Fills an empty server with something for every page: `python -m tests.browser.scene FOLDER`.

It prints the ids that addresses need, and each person's session. Names are long, as real ones are.
"""

import json
import sys
from datetime import timedelta
from pathlib import Path

from benchmark.config.startup import start_and_migrate

METHODS = {
    "IResNet-100_AdaFace_WebFace12M_flip-test_epoch26": "laboratory_of_computer_vision_and_learning",
    "Synthetic net, with a long name that has spaces": "ada",
    "Tiny": "bob",
}
# More than one page of a board.
CROWD = 52


def fill(world):
    from allauth.account.forms import default_token_generator
    from allauth.account.models import EmailAddress, EmailConfirmationHMAC
    from allauth.account.utils import user_pk_to_url_str
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.utils import timezone

    from benchmark.accounts.teams import enter, entrant_of
    from benchmark.accounts.tokens import issue_token
    from benchmark.declared_fields import DeclaredField
    from benchmark.models import Dataset, Suite
    from evaluation.demo.challenge import load_challenge
    from evaluation.models import Import, Submission
    from evaluation.notices.telling import announce
    from evaluation.organiser.people.roster import enrol
    from evaluation.organiser.people.rulings import hide
    from evaluation.organiser.reveals import reveal
    from evaluation.results import comparisons
    from evaluation.submissions.submitting import submit_embeddings
    from evaluation.suites.defining import save_suite
    from facebench.synthetic import datasets
    from facebench.synthetic.predictions import embeddings
    from tests.leaderboard.suites.scene import table
    from tests.world import drain, scores

    folder, olga = world.folder, world.user("olga", is_organiser=True)
    pairs = world.load(datasets.write_qlfw(folder, folds=3, pairs=60), organiser=olga)
    pairs = pairs.dataset.protocols.get(slug="view2-al")
    ratings = world.ratings(organiser=olga)
    busts = world.load(datasets.write_mirror(folder, subjects=4, angles=1), organiser=olga)
    sealed = world.challenge(organiser=olga)
    gallery = world.load(datasets.write_image_list(folder), organiser=olga)
    revealed, crowded, draft = (
        table(world, slug, "verification", sealed=slug != "crowded", organiser=olga)
        for slug in ("revealed", "crowded", "draft")
    )
    boards = [*pairs.dataset.protocols.filter(slug__startswith="view2"), *busts.dataset.protocols.all()]
    sent = {
        (protocol, team): world.queue(team, protocol, name=name, skill=0.8 - seed / 5, seed=seed)
        for protocol in (*boards, ratings, sealed, revealed)
        for seed, (name, team) in enumerate(METHODS.items())
    }
    paper = ratings.reported.create(
        name="ResNeXt-50 with a label distribution",
        citation="Doe and Roe, Journal of Synthetic Faces 12 (3), 2020, Table 2",
        note="This may be a misprint.",
        metrics={"pc": 0.91, "rmse": 0.3},
    )
    for seed in range(CROWD):
        world.queue(f"lab{seed % 13}", crowded, name=f"Net {seed}", skill=0.9 - seed / 60, seed=seed)
    ada, newcomer = world.user("ada", gallery), world.user("newcomer")
    vectors = embeddings(gallery.dataset.protocols.get(slug="all-pairs").truth.load(), skill=0.6, seed=0)
    file = SimpleUploadedFile("embeddings.csv", vectors.write_csv().encode())
    submit_embeddings(Submission(name="Embedded net"), gallery.dataset, (), file, ada)
    lines = scores(ratings).decode().splitlines()
    unclear = "\n".join(["id,first,second", *(f"{line},3.{n}" for n, line in enumerate(lines[1:]))])
    ids = {
        "paper": paper,
        "rejected": world.queue("ada", ratings, b"id,score\nnobody.jpg,high\n", name="Broken"),
        "unclear": world.queue("ada", ratings, unclear.encode(), name="Unclear"),
        "checked": world.queue("ada", ratings, check_only=True),
        "hidden": world.queue("ada", sealed, name="Hidden net", seed=9),
        "card": sent[pairs, "ada"],
        "rival": sent[pairs, "bob"],
        "ratings_card": sent[ratings, "ada"],
        "busts_card": sent[busts, "ada"],
        "sealed_card": sent[sealed, "ada"],
        "revealed_card": sent[revealed, "ada"],
    }
    world.queue("olga", pairs, name="Synthetic baseline", skill=0.1, baseline=True)
    drain()
    fields = [
        DeclaredField("parameters", "Parameters, in millions", "number"),
        DeclaredField("data", "Training data"),
    ]
    suite = Suite.objects.get()
    save_suite(suite, list(suite.columns.all()), None, fields)
    Submission.objects.filter(user=ada).update(
        declared={"parameters": 65.2, "data": "Synthetic faces, 2 million"}
    )
    a, b = (Submission.objects.get(id=ids[name].id) for name in ("card", "rival"))
    comparisons.ask_for(a, b, a.truth, "all", olga)
    hide(Submission.objects.get(id=ids["hidden"].id), olga, "It was trained on the test images.")
    revealed.dataset.phases.update(closes_at=timezone.now())
    reveal(revealed.dataset.phases.get(), olga)
    (phases := folder / "challenge").mkdir()
    load_challenge(
        phases,
        olga,
        [(world.user(team), name, 0.4 + n / 5) for n, (name, team) in enumerate(METHODS.items())],
    )
    labels = SimpleUploadedFile(
        "labels.csv", b"picture,verdict,camera\nfolder/of/the/first/camera/a.jpg,1,7\nb.jpg,0,8\n"
    )
    fields = {
        "title": "Moods",
        "slug": "moods",
        "kind": "table",
        "task": "classification",
        "lists": labels,
        "look": "",
    }
    world.browser(olga).post("/organise/new/", fields, headers={"Host": "127.0.0.1"})
    ids["columns"] = Import.objects.get(fields__slug="moods")
    drain()

    Dataset.objects.filter(id=draft.dataset_id).update(visibility="draft")
    Dataset.objects.filter(id=sealed.dataset_id).update(needs_approval=True)
    Dataset.objects.filter(id=busts.dataset_id).update(
        entry_terms="Use the images for research alone.", asks_affiliation=True
    )
    sealed.dataset.refresh_from_db()
    sealed.dataset.phases.update(closes_at=timezone.now() + timedelta(days=30))
    enter(sealed.dataset, world.user("somebody_who_waits_for_approval"))
    enrol(sealed.dataset, ["student", "newcomer"], olga)
    announce(
        sealed.dataset,
        "The close is a month away. See https://example.org/a/long/address/of/the/rules/of/this/challenge",
        olga,
    )
    ids["student"] = sealed.dataset.entrants.get(user__username="student")
    issue_token(ada, "The cluster of the laboratory")
    world.user("una", email="una@example.org")
    address = EmailAddress.objects.create(user=ada, email="ada@example.org", primary=True)
    # No worker runs, so these wait.
    ids["waiting"] = world.queue("ada", pairs, name="Waiting net", seed=7)
    ids["importing"] = Import.objects.create(user=olga, fields={"title": "Passports"})
    ids["team"] = team = entrant_of(pairs.dataset, world.user("bob")).team
    ids["sealed_team"] = entrant_of(sealed.dataset, ada).team
    sessions = {user.username: world.browser(user).session.session_key for user in (olga, ada, newcomer)}
    ada.refresh_from_db()
    return {name: str(row.id) for name, row in ids.items()} | {
        "upload": str(gallery.submissions.get().upload),
        "invitation": team.invitation,
        "confirmation": EmailConfirmationHMAC(address).key,
        "reset": f"{user_pk_to_url_str(ada)}-{default_token_generator.make_token(ada)}",
        "sessions": sessions,
    }


if __name__ == "__main__":
    start_and_migrate()
    from tests.world import World

    print(json.dumps(fill(World(Path(sys.argv[1])))))
