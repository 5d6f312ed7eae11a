import tomllib

import pytest

from benchmark.declared_fields import DeclaredField, as_tables, fields_from
from facebench.tables.problems import Rejected

FILE = """
parameters = {title = "Parameters (M)", type = "number", required = true}
training = {title = "Training data", type = "choice", choices = ["synthetic", "real"]}
backbone = {description = "Such as ResNet-18."}
"""
PARAMETERS, TRAINING, BACKBONE = FIELDS = fields_from(tomllib.loads(FILE))


def test_fields_keep_their_order_and_come_back_from_their_tables():
    assert [
        DeclaredField("parameters", "Parameters (M)", "number", True),
        DeclaredField("training", "Training data", "choice", choices=("synthetic", "real")),
        DeclaredField("backbone", "backbone", "text", description="Such as ResNet-18."),
    ] == FIELDS
    assert fields_from(as_tables(FIELDS)) == FIELDS


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("a = 3", "fields: Give each"),
        ("FLOPs = {}", "fields.FLOPs: A key"),
        ('a = {type = "integer"}', "fields.a.type: Choose from"),
        ("a = {type = [1]}", "fields.a.type: Choose from"),
        ('a = {required = "yes"}', "fields.a.required: Write true"),
        ("a = {requird = true}", "fields.a.requird: A field has no such"),
        ("a = {title = 3}", "fields.a.title: Write it as a text"),
        ('a = {title = "x\\ny"}', "fields.a.title: Use ordinary"),
        ('a = {type = "choice"}', "fields.a.choices: List the"),
        ('a = {type = "number", choices = ["x"]}', "fields.a.choices: A number has no"),
        ('a = {choices = "x, y"}', "fields.a.choices: Write a list"),
        ('a = {choices = ["x", "X"]}', "fields.a.choices: No choice"),
        ('a = {}\nb = {title = "a"}', "fields.b.title: Two fields"),
        ("\n".join(f"a{n} = {{}}" for n in range(11)), "fields: A track asks for at most 10"),
    ],
)
def test_a_mistake_names_its_key(text, start):
    with pytest.raises(Rejected) as rejected:
        fields_from(tomllib.loads(text), key="suites.light.fields")
    (problem,) = rejected.value.problems
    assert problem.message.startswith(f"suites.light.{start}")


def test_values_are_read_as_people_write_them():
    assert [PARAMETERS.clean(each) for each in (" 1.5 ", 2, "3e9", ".5", 0)] == [1.5, 2, 3e9, 0.5, 0]
    assert (TRAINING.clean(" Real"), BACKBONE.clean(18)) == ("real", "18")


@pytest.mark.parametrize("given", ["1,5", "1.2M", "nan", "inf", "1e999", "1_0", True, [1], 10**400])
def test_what_is_no_plain_number_is_refused(given):
    with pytest.raises(ValueError, match="number"):
        PARAMETERS.clean(given)


def test_a_value_outlives_a_change_of_its_fields_type_where_it_fits():
    assert [PARAMETERS.read({"parameters": each}) for each in ("1.5", "small")] == [1.5, None]
    assert (BACKBONE.read({"backbone": 18.0}), TRAINING.read({"training": "mixed"})) == ("18", "mixed")
