from django.core.files.storage import default_storage

from benchmark.accounts.models import Team, User
from evaluation.models import StoredResult, Submission
from evaluation.submissions.membership import move


def test_deleting_an_account_deletes_its_files_and_refunds_no_quota(
    world, django_capture_on_commit_callbacks
):
    protocol = world.challenge()
    leaver, stayer = world.user("leaver", protocol), world.user("stayer", protocol)
    move(protocol.dataset, stayer, Team.objects.get(name="leaver"))
    kept = world.score("stayer", protocol, name="Kept", skill=0.1)
    gone, *_ = [world.score("leaver", protocol, name="Gone", skill=0.9) for _ in range(4)]
    browser = world.browser(leaver)
    assert browser.post("/account/delete/", {"password": "wrong"}).status_code == 403
    with django_capture_on_commit_callbacks(execute=True):
        browser.post("/account/delete/", {"password": "secret"})

    assert not User.objects.filter(username="leaver").exists()
    assert not default_storage.exists(gone.file)
    assert not default_storage.exists(gone.values_file)
    assert default_storage.exists(kept.file)
    assert set(StoredResult.objects.values_list("submission", flat=True)) == {kept.id}
    assert not {"leaver", "Gone"} & {
        *Submission.objects.values_list("name", flat=True),
        Team.objects.get().name,
    }
    assert [name for _, _, name in world.rows(protocol)] == ["Kept"]
    assert world.post(stayer, protocol).status_code == 429
    assert world.browser(stayer).get("/submissions/").status_code == 200
