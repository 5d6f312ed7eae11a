import polars as pl
import pytest

from facebench.tables.problems import Unclear


@pytest.fixture
def main(protocols, write):
    """The protocol of a CSV file whose lines are separated by spaces."""
    return lambda task, text, **options: protocols(
        "table", write("truth.csv", text.split()), task=task, **options
    )["main"]


def test_table_is_unpublished_and_its_scale_is_never_inferred(read, main, write):
    spec = read("table", write("ages.csv", ["id,label", "a,1", "b,5"]), task="regression")
    assert (spec.title, spec.published, spec.default) == ("ages", False, "main")
    assert spec.protocols[0].truth.brief.scale is None
    given = [main("regression", "id,label a,1 b,5", scale=scale).truth for scale in ((0, 10), (0.0, 10.0))]
    assert given[0].brief.scale == (0, 10)
    assert given[0].digest == given[1].digest


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        (["007", "7"], ["007", "7"]),
        (["1e5", "2"], ["1e5", "2"]),
        (["2", "10"], [2, 10]),
        (["2.0", "1.0"], [2, 1]),
    ],
)
def test_ids_are_numbers_only_where_nothing_is_lost(main, cells, ids):
    assert main("regression", f"id,label {cells[0]},1 {cells[1]},2").truth.table["id"].to_list() == ids


def test_every_format_gives_the_same_truth(digests, tmp_path):
    table = pl.DataFrame(
        {
            "ID": [3, 1, 2, 4],
            "Label": [True, False, True, False],
            "Subject A": [1, 1, 2, 3],
            "Subject B": [1, 2, 2, 1],
            "Fold": [1, 1, 2, 2],
            "slice_level": [1.0, 2.0, None, 1.0],
        }
    )
    writers = {"csv": table.write_csv, "xlsx": table.write_excel, "parquet": table.write_parquet}
    found = set()
    for extension, write in (writers | {"json": table.write_json}).items():
        write(tmp_path / f"truth.{extension}")
        found.update(digests("table", tmp_path / f"truth.{extension}", task="verification"))
    assert len(found) == 1


@pytest.mark.parametrize(
    "labels", ["1 0", "1.0 0.0", "1 -1", "TRUE false", "yes No", "Genuine impostor", "match non-match"]
)
def test_pair_labels_as_people_write_them(main, labels):
    truth = main("verification", "id,label a,{} b,{}".format(*labels.split())).truth
    assert truth.table["label"].to_list() == [True, False]


@pytest.mark.parametrize(
    ("labels", "classes", "ordered"),
    [
        ("10 2.0 -1 2", ("-1", "2", "10"), True),
        ("10+ 8-9 1-2 1-2", ("1-2", "8-9", "10+"), True),
        ("sad Happy happy calm", ("calm", "Happy", "sad"), False),
    ],
)
def test_classes_are_in_a_natural_order(main, labels, classes, ordered):
    truth = main("classification", "id,label a,{} b,{} c,{} d,{}".format(*labels.split())).truth
    assert (truth.brief.classes, truth.brief.ordered) == (classes, ordered)
    assert set(truth.table["label"]) == set(classes)


def test_accents_stored_in_two_ways_are_one_subject_and_one_slice(main):
    table = main(
        "regression", "id,label,subject,slice_site a,1,\u00e9,\u00e9 b,2,e\u0301,e\u0301"
    ).truth.table
    assert table["subject", "slice_site"].n_unique() == 1


def test_slices_are_in_a_natural_order_and_an_empty_cell_is_in_none(main):
    truth = main("verification", "id,label,slice_age_gap a,1,10+ b,0,3-4 c,1, d,0,10+").truth
    assert truth.table["slice_age_gap"].to_list() == ["10+", "3-4", None, "10+"]
    assert truth.table["slice_age_gap"].dtype.categories.to_list() == ["3-4", "10+"]


def test_unknown_columns_and_a_slice_that_copies_the_label_are_left_out_with_notes(read, write):
    lines = ["id,label,slice_kind,slice_none,splits", "a,1,twin,,x", "b,0,,,x", "c,1,twin,,x"]
    spec = read("table", write("truth.csv", lines), task="verification")
    assert spec.protocols[0].truth.table.columns == ["id", "label"]
    assert [note.split("`")[1] for note in spec.notes] == ["splits", "slice_kind", "slice_none"]


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_training_rows_are_material_and_no_trials(main, task):
    protocol = main(task, "id,label,role,split,subject a,1,Train,,s b,2,test,public,t c,3,test,Private,u")
    assert protocol.truth.table["id", "split"].rows() == [("b", "public"), ("c", "private")]
    assert "role" not in protocol.truth.table
    train = protocol.materials["train.csv"]
    assert (train.columns, train["id"].to_list()) == (["id", "label"], ["a"])


def test_training_pairs_are_trials(main):
    protocol = main("verification", "id,label,role,split a,1,train, b,1,test,private c,0,test,public")
    assert protocol.truth.table["role", "split"].row(0) == ("train", "public")
    assert not protocol.materials


@pytest.mark.parametrize(
    ("task", "text", "words"),
    [
        ("regression", "name,label a,1 b,2", "no column `id`. Its columns are `name`, `label`"),
        ("regression", "id,label,Label a,1,2 b,2,3", "Two columns are named `label`"),
        ("regression", "id,label 1,1 2,2 2,3", "line 4: `2` under `id` is an earlier row's id"),
        ("regression", "id,label 2,1 1,2 2,3", "line 4: `2` under `id` is an earlier row's id"),
        ("regression", "id,label a,1 b,2 a,3", "line 4: `a` under `id` is an earlier row's id"),
        ("regression", "id,label a,1 b,nan c,2", "line 3: `nan` under `label` is not a number"),
        ("regression", "id,label a,1 b, c,2 d,", "line 3: An empty cell under `label`"),
        ("regression", "id,label a,1 b,1", "two different labels"),
        ("regression", "id,label,fold a,1,1 b,2,1.5", "line 3: `1.5` under `fold`"),
        ("regression", "id,label,split a,1,test b,2,public", "line 2: `test` under `split`"),
        ("regression", "id,label,split a,1,public b,2,", "line 3: An empty cell under `split`"),
        ("regression", "id,label,role a,1,train b,2,train", "two different labels"),
        ("regression", "id,label,role,image a,1,train,x b,2,test,y c,3,test,x", "line 4: `x` under `image`"),
        ("classification", "id,label a,x b, c,y", "line 3: An empty cell under `label`"),
        ("classification", "id,label " + " ".join(f"t{n},{n}.5" for n in range(501)), "the limit is 500"),
        ("verification", "id,label a,1 b,2", "line 3: `2` under `label` is neither"),
        ("verification", "id,label,image_a a,1,x b,0,y", "no column `image_b`"),
        (
            "verification",
            "id,label,subject_a,subject_b a,1,s,t b,0,s,t",
            "line 2: `1` under `label` disagrees",
        ),
        ("verification", "id,label,role,fold a,1,train,1 b,1,test,1 c,0,test,2", "Drop `fold` or `role`"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_table_is_rejected_at_its_line(rejection, write, task, text, words):
    message = rejection("table", write("truth.csv", text.split()), task=task)
    assert message.startswith("truth.csv")
    assert words in message


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "--task"),
        ({"task": "identification"}, "--task"),
        ({"task": "regression", "scale": (1, 5)}, "line 3: `6` under `label` is off the scale of 1 to 5"),
        ({"task": "regression", "scale": (9, 1)}, "the lowest rating and then the highest"),
        ({"task": "regression", "scale": (1, float("inf"))}, "the lowest rating and then the highest"),
        ({"task": "classification", "scale": (1, 9)}, "Leave out --scale"),
    ],
)
def test_options_that_do_not_fit_are_rejected(rejection, write, options, words):
    assert words in rejection("table", write("truth.csv", ["id,label", "a,1", "b,6"]), **options)


def test_a_kaggle_solution_file(main):
    table = main("regression", "Id,Expected,Usage a,1,Public b,2,Private c,3,Ignored").truth.table
    assert table.rows() == [("a", 1, "public"), ("b", 2, "private")]


def test_other_headings_are_given_by_name_or_number(main):
    text = "File,label,Age,Who x,7,30,p y,7,40,q"
    table = main("regression", text, headings={"id": "file", "label": "Age", "subject": "4"}).truth.table
    assert table.to_dict(as_series=False) == {"id": ["x", "y"], "subject": ["p", "q"], "label": [30, 40]}


def test_images_name_the_trials_where_there_is_no_id(main):
    assert main("regression", "photo,label a.jpg,1 b.jpg,2").truth.table.rows() == [
        ("a.jpg", 1),
        ("b.jpg", 2),
    ]
    text = "left,right,verdict a.jpg,b.jpg,yes a.jpg,c.jpg,no"
    table = main("verification", text, headings={"label": "verdict"}).truth.table
    assert table.rows() == [("p0001", "a.jpg", "b.jpg", True), ("p0002", "a.jpg", "c.jpg", False)]


def test_the_column_of_labels_is_never_guessed(main):
    with pytest.raises(Unclear) as caught:
        main("regression", "id,age,height a,30,170 b,40,180")
    assert caught.value.question.choices == ("label=age", "label=height")
    assert caught.value.question.rows[0] == ("a", "30", "170")
