import polars as pl
import pytest

from evaluation.truths.choices import Choices, Named
from evaluation.truths.importing import import_dataset
from evaluation.truths.overlaps import findings
from facebench import Rejected
from facebench.synthetic import datasets
from tests.evaluation.challenges.ages import DAY, NOW, table
from tests.pages import form_on
from tests.world import drain


def borrowing(name, other, count=3):
    """With the first images of another table."""
    return table(name).with_columns(id=pl.concat([table(other)["id"][:count], table(name)["id"][count:]]))


def pairs(first, second, **more):
    return pl.DataFrame(
        {"image_a": first, "image_b": second, "label": [0, 0, 1, 1] * 7, **more}
    ).with_columns(split=pl.Series(["public", "private"] * 14))


def names(stem):
    return [f"{stem}{row}.jpg" for row in range(28)]


@pytest.mark.parametrize("keep_ids", [True, False])
def test_image_in_two_phases_keeps_the_challenge_a_draft(ages, keep_ids):
    ages.set("protocols.dev.keep_ids", keep_ids)
    ages.write("adults", borrowing("adults", "dev"))
    outcome = ages.apply()
    assert ages.dataset.visibility == "draft"
    assert outcome.notes[0].startswith(
        "Leak audit: dev shares 3 images with adults, which is in another phase."
    )
    assert "dev shares 3 images" in ages.world.browser(ages.olga).get("/organise/datasets/ages/").text
    ages.write("adults", table("adults"))
    ages.apply(correct=True)
    assert (ages.dataset.visibility, findings(ages.dataset)) == ("public", [])


def test_protocols_of_one_phase_may_share_images(ages):
    ages.write("adults", borrowing("adults", "children"))
    ages.apply()
    assert (ages.dataset.visibility, findings(ages.dataset)) == ("public", [])
    ages.set("phases.final.protocols", ["adults"])
    ages.set("phases.development.protocols", ["dev", "children"])
    with pytest.raises(Rejected, match=r"(?s)adults shares 3 images with children.*Add --publish"):
        ages.apply()
    assert ages["children"].phase.slug == "final"


def test_same_file_in_two_phases_is_flagged(ages):
    ages.set("protocols.dev", ages.file["protocols"]["adults"])
    assert "dev shares 28 images with adults" in ages.apply().notes[0]


def test_pair_is_found_in_either_order(ages):
    for slug in "dev", "adults":
        ages.set(f"protocols.{slug}", {"kind": "table", "task": "verification", "path": f"{slug}.csv"})
    ages.set("suites", None)
    ages.write("dev", pairs(names("a"), names("b")))
    ages.write("adults", pairs(names("b")[:5] + names("c")[5:], names("a")[:4] + names("d")[4:]))
    assert "dev shares 9 images and 4 pairs with adults" in ages.apply().notes[0]


def test_pairs_that_have_only_row_numbers_share_nothing(ages):
    for slug in "dev", "adults":
        ages.set(f"protocols.{slug}", {"kind": "table", "task": "verification", "path": f"{slug}.csv"})
        ages.write(slug, pairs(names("a"), names("b"), id=range(28)).drop("image_a", "image_b"))
    ages.set("suites", None)
    ages.apply()
    assert findings(ages.dataset) == []


@pytest.mark.parametrize("copied", [True, False])
def test_lists_that_both_count_from_one_are_the_same_only_where_their_labels_are(ages, copied):
    numbered = {name: table(name).with_columns(id=pl.int_range(1, 29)) for name in ("dev", "adults")}
    ages.write("dev", numbered["dev"])
    ages.write("adults", numbered["dev" if copied else "adults"].head(20))
    ages.apply()
    assert [line[:32] for line in findings(ages.dataset)] == ["dev shares 20 images with adults"] * copied


def test_training_list_with_another_protocols_images_is_flagged_within_a_phase_too(ages):
    train = table("adults").head(5).with_columns(role=pl.lit("train"))
    ages.write("children", pl.concat([table("children").with_columns(role=pl.lit("test")), train]))
    assert "children hands out 5 images of adults with labels" in ages.apply().notes[0]


def test_open_protocol_beside_a_hidden_one_is_flagged(ages):
    ages.set("protocols.children.open", True)
    ages.set("suites", None)
    ages.write("adults", borrowing("adults", "children"))
    assert "adults shares 3 images with children, whose labels are not hidden" in ages.apply().notes[0]


def test_phases_that_share_images_anyway_are_revealed_together(ages):
    ages.write("adults", borrowing("adults", "dev"))
    ages.apply(publish=True)
    ages.open_final()
    ages.close("development")
    refused = ages.call("phases/development/reveal/").json()["detail"]
    assert refused.startswith("development shares images with final, so both are revealed together.")
    ages.close("final")
    assert ages.call("phases/development/reveal/").status_code == 200
    assert not any(protocol.hidden for protocol in ages.dataset.protocols.all())


def test_protocol_that_repeats_revealed_images_needs_publish_and_holds_back_turning_open(ages):
    ages.close("development")
    ages.call("phases/development/reveal/")
    ages.write("late", borrowing("late", "dev"))

    def add(**options):
        paths, choices = [ages.world.folder / "late.csv"], Choices("regression", (0, 100))
        import_dataset(ages.dataset, paths, choices, kind="table", named=[Named("late")], **options)

    with pytest.raises(Rejected, match=r"(?s)late shares 3 images with dev, whose labels.*add --publish"):
        add()
    add(publish=True)
    assert "dev shares images with late" in ages.call("protocols/dev/open/").json()["detail"]
    drain()
    assert ages["dev"].sealed


def test_plain_import_into_a_challenge_must_name_its_protocol(ages):
    ages.apply()
    with pytest.raises(Rejected, match="imported one by one: dev, adults, children"):
        import_dataset(
            ages.dataset, [ages.world.folder / "dev.csv"], Choices("regression", (0, 100)), kind="table"
        )


def test_pairs_that_one_protocol_withholds_and_another_issues_are_flagged(ages):
    ages.write("pairs", pairs(names("a"), names("b")))
    for slug in "adults", "children":
        ages.set(f"protocols.{slug}", {"kind": "table", "task": "verification", "path": "pairs.csv"})
    ages.set("protocols.children.embeddings_only", True)
    assert "adults issues 28 pairs of children" in ages.apply().notes[0]
    assert ages.dataset.visibility == "draft"


def test_page_asks_before_a_move_that_parts_protocols_with_the_same_images(ages):
    ages.write("adults", borrowing("adults", "children"))
    ages.apply()
    browser, development = ages.world.browser(ages.olga), ages["dev"].phase
    form = form_on(browser, "/organise/datasets/ages/protocols/children/edit/", "Save")
    asked = form.post(browser, phase=development.id)
    assert "adults shares 3 images with children" in asked.text
    assert ages["children"].phase.slug == "final"
    form.post(browser, phase=development.id, confirmed=asked.context["ask"].mark)
    assert ages["children"].phase == development


def test_one_plain_import_is_not_parted_over_phases_that_open_apart(ages):
    demo = datasets.write_qlfw(ages.world.folder, folds=2, pairs=30)
    dataset = ages.world.load(demo, sealed=True).dataset
    first, *others = dataset.protocols.values_list("slug", flat=True)
    phases = {"early": {"protocols": others}, "late": {"protocols": [first], "opens": NOW + DAY}}
    ages.file = {"slug": dataset.slug, "phases": phases}
    with pytest.raises(Rejected, match=f"{first} opens after {others[0]}, but came from the same import"):
        ages.apply()


def sides(protocol):
    return dict(protocol.truth.load().table.select("source_id", "split").rows())


@pytest.mark.parametrize("at_once", [True, False])
def test_trial_in_two_protocols_of_a_phase_is_on_one_side_of_both(ages, at_once):
    everyone = table("adults", 60).drop("split")
    ages.write("adults", everyone)
    if not at_once:
        whole, ages.file = (
            ages.file,
            {"slug": "ages", "protocols": {"adults": ages.file["protocols"]["adults"]}},
        )
        ages.apply()
        ages.file = whole
    ages.write("children", everyone.gather_every(3).vstack(everyone.gather_every(3, 1)))
    ages.apply()
    assert sides(ages["children"]).items() <= sides(ages["adults"]).items()
    assert ages.apply().changes == []


def test_second_protocol_of_an_image_list_keeps_the_subjects_sides(ages):
    listed = {"kind": "image-list", "path": str(datasets.write_image_list(ages.world.folder).paths[0])}
    ages.file = {"slug": "ages", "protocols": {"all-pairs": listed}}
    ages.apply()
    ages.file["protocols"] = {"identification": listed}
    ages.apply()
    assert sides(ages["identification"]).items() <= sides(ages["all-pairs"]).items()


def test_protocol_that_only_a_phase_names_is_not_said_to_be_left_out(ages):
    ages.apply()
    ages.set("protocols", None)
    assert ages.apply().notes == []
