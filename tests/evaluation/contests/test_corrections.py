import polars as pl
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from benchmark.models.truths import read_truth
from evaluation.models import Job, Submission
from evaluation.truths.importing import Batch, Choices, import_dataset, save_import
from evaluation.truths.planning import plan_import
from facebench.synthetic import datasets
from facebench.tables.problems import Rejected
from tests.evaluation.contests.moods import (
    LABELS,
    ORGANISE,
    file_of,
    flipped,
    guesses,
    kill_worker,
    table,
    work_until_given_up,
)
from tests.pages import confirm, followed, form_on, question
from tests.world import drain, fresh

pytestmark = pytest.mark.slow

CORRECT = ORGANISE + "correct/"
FEW = [1, 2, 11, 12]
BEFORE = [(1, "A", 0.9), (2, "B", 0.6)]
CORRECTED = table(flipped(LABELS, {0, 10}))
AFTER = [(1, "A", 0.8), (2, "B", 0.5)]


@pytest.fixture
def entries(moods):
    return moods.enter("a", 9, 9, name="A"), moods.enter("b", 6, 6, name="B")


def send(moods, content):
    file = SimpleUploadedFile("moods.csv", content)
    return followed(moods.browser, form_on(moods.browser, CORRECT, "Preview").post(moods.browser, lists=file))


def press(moods, button):
    return form_on(moods.browser, CORRECT, button).post(moods.browser)


@pytest.mark.django_db(transaction=True)
def test_correction_is_previewed_and_logged_with_the_same_counts(moods, entries):
    asked = send(moods, table(flipped(LABELS, {1}), FEW))
    counts = "1 label changed, 16 of 20 trials removed, 1 slice lost (`light=bright`), 2 entries to rescore"
    assert counts in asked.context["ask"].consequences[0]
    assert "Most of the trials would go" in asked.text
    assert moods.protocol.versions.count() == 1
    confirm(moods.browser, asked)
    assert counts in moods.log()
    drain()
    assert moods.protocol.truth.trials == 4
    assert default_storage.listdir("pending")[1] == []


def test_preview_that_another_correction_overtook_asks_again(moods, entries):
    asked = send(moods, CORRECTED)
    moods.load(table(flipped(LABELS, {0, 11})))
    assert question(confirm(moods.browser, asked))
    assert moods.protocol.versions.count() == 2


def test_files_that_cannot_be_read_or_change_nothing_ask_nothing(moods):
    assert "label" in send(moods, b"id,split\nx,public").context["form"].non_field_errors()[0]
    assert send(moods, table()).status_code == 302
    assert moods.browser.post(CORRECT, {"pending": "made-up"}).status_code == 409


def test_page_goes_back_to_any_earlier_version(moods, entries):
    kit = moods.protocol.truth.kit_file
    for content in CORRECTED, table(rows=FEW):
        moods.load(content)
        drain()
    first = moods.protocol.versions.earliest("id")
    confirm(moods.browser, moods.browser.post(f"{ORGANISE}protocols/main/versions/{first.id}/"))
    assert (moods.board(), moods.protocol.truth.kit_file) == (BEFORE, kit)
    assert "went back to" in moods.log()
    again = moods.browser.post(f"{ORGANISE}protocols/main/versions/{first.id}/")
    assert followed(moods.browser, again).status_code == 409


def test_whole_file_is_taken_again_after_only_a_few_rows_were(world):
    """Its split was drawn, so the trials that return must get the sides that they had."""
    demo = datasets.write_table(world.folder, subjects=60)
    protocol, whole = world.load(demo), pl.read_csv(demo.paths[0])
    world.score("lab", protocol, skill=0.9)
    before = world.board(protocol)["results"]
    for rows in whole.head(40), whole:
        rows.write_csv(demo.paths[0])
        world.load(demo)
        drain()
    assert (fresh(protocol).truth, world.board(protocol)["results"]) == (protocol.truth, before)


def test_file_for_the_short_list_neither_bars_the_way_back_nor_keeps_a_rank(moods, entries):
    moods.load(table(rows=FEW))
    drain()
    short = moods.world.score("c", moods.protocol, file_of(LABELS, FEW), name="Short")
    asked = send(moods, table())
    assert "1 of them will have no rank" in asked.text
    confirm(moods.browser, asked)
    drain()
    assert moods.board() == BEFORE
    page = moods.world.browser(short.user).get(short.get_absolute_url())
    assert "does not answer all the trials" in page.text
    moods.load(CORRECTED)
    drain()
    assert moods.board() == AFTER


def test_changed_truth_needs_to_be_asked_for_and_another_metric_does_not(moods):
    with pytest.raises(Rejected, match=r"(?s)2 labels changed.*--correct"):
        moods.load(CORRECTED, correct=False)
    assert moods.protocol.versions.count() == 1
    assert moods.load(table(), correct=False, primary="macro_f1") == {"main": "corrected"}


def test_correction_that_adds_trials_is_refused_after_an_upload_that_overtook_it(moods):
    path = moods.world.folder / "longer.csv"
    path.write_bytes(table() + b"\nnew.jpg,sad,private,dim")
    dataset = moods.protocol.dataset
    plan = Batch.of(dataset, plan_import(dataset, [path], Choices()))
    plan.preview()
    first = moods.enter("a", 9, 9, name="A")
    with pytest.raises(Rejected, match="under a new slug"):
        save_import(plan, moods.organiser)
    drain()
    assert (Submission.objects.get(id=first.id).status, moods.board()) == ("scored", BEFORE[:1])


def test_rescoring_that_fails_keeps_the_old_board_until_a_retry(moods, entries):
    moods.reveal()
    moods.load(CORRECTED)
    kill_worker()
    drain()
    assert moods.board() == BEFORE
    assert set(Submission.objects.values_list("status", flat=True)) == {"scored"}
    assert "1 submission could not be rescored" in moods.browser.get(ORGANISE).text
    assert "Go on without" not in moods.browser.get(CORRECT).text
    press(moods, "Try again")
    drain()
    assert moods.board() == AFTER


def test_failed_correction_holds_the_reveal_back_and_can_be_called_off(moods, entries):
    moods.load(CORRECTED)
    kill_worker()
    with pytest.raises(Refused, match="not finished"):
        moods.reveal()
    confirm(moods.browser, press(moods, "Go back to this"))
    assert not Job.objects.exists()
    moods.reveal()
    assert moods.board() == BEFORE


def test_entry_whose_answers_are_gone_for_good_keeps_its_last_result_marked(moods, entries):
    moods.reveal()
    moods.turn_open()
    lost = entries[0]
    default_storage.delete(lost.values_file)
    moods.load(CORRECTED)
    work_until_given_up()
    assert moods.board() == BEFORE
    assert lost.values_file in moods.browser.get(CORRECT).text
    assert moods.browser.get("/compare/", {"a": lost.id, "b": entries[1].id}).status_code == 410
    confirm(moods.browser, press(moods, "Go on without the lost answers"))
    assert moods.board() == [BEFORE[0], AFTER[1]]
    board, card = moods.protocol.get_absolute_url(), lost.get_absolute_url()
    for address in board, board + "?slice=light=dim&sort=macro_f1":
        assert "not rescored" in moods.browser.get(address).text
    assert "Not rescored" in moods.browser.get(board + "board.md").text
    assert "Its answers are gone" in moods.browser.get(card).text
    for address in (
        card + "bundle.zip",
        board + "plots/progress.csv",
        ORGANISE + "everything.zip",
        "/datasets/moods/",
    ):
        assert moods.browser.get(address).status_code == 200


def test_rescoring_never_reads_the_upload_again(moods, entries):
    for entry in entries:
        default_storage.delete(entry.file)
    moods.load(CORRECTED)
    drain()
    assert moods.board() == AFTER


def test_corrected_labels_share_the_list_of_trials(moods):
    before = moods.protocol.truth
    moods.load(CORRECTED)
    after = moods.protocol.truth
    assert (after.trials_file == before.trials_file, after.truth_file == before.truth_file) == (True, False)


def test_truths_that_differ_in_column_order_only_keep_their_own_slices(world):
    rows = pl.DataFrame({"id": [f"face{row}.jpg" for row in range(20)], "label": LABELS}).with_columns(
        slice_a=pl.Series(["x"] * 10 + ["y"] * 10), slice_b=pl.Series(["y"] * 10 + ["x"] * 10)
    )
    protocols = []
    for slug, slices, name, right in (
        ("one", ["slice_a", "slice_b"], "First half", (10, 2)),
        ("two", ["slice_b", "slice_a"], "Second half", (8, 10)),
    ):
        path, dataset = world.folder / "truth.csv", Dataset(slug=slug, kind="table")
        rows.select("id", "label", *slices).write_csv(path)
        import_dataset(dataset, [path], Choices("classification", sealed=False))
        protocols.append(dataset.protocols.get())
        # The first dataset gets an entry after each import, from a worker that reads its truth anew.
        read_truth.cache_clear()
        world.score(name[0], protocols[0], file_of(guesses(*right)), name=name)
    one, two = (protocol.truth for protocol in protocols)
    assert one.digest == two.digest
    assert [version.load().slice_names for version in (one, two)] == [["a", "b"], ["b", "a"]]
    assert [name for _, _, name in world.rows(protocols[0], slice="a=x")] == ["First half", "Second half"]
