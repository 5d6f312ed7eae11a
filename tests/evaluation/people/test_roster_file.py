import pytest

from evaluation.organiser.people.roster_file import read_roster
from facebench.tables.problems import Rejected


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "roster.csv").write_text(text)
        return read_roster(tmp_path / "roster.csv")

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        "username\nanna.smith\n007\n",
        "User name\nanna.smith\n007\n",
        " Username \n anna.smith \n\n007",
        "name,username\nAnna Smith,anna.smith\nJames Bond,007\n",
        'name;username\n"Smith; Anna";anna.smith\n;007\n',
        "Full name\tUser name\nAnna Smith\tanna.smith\nJames Bond\t007\n",
        ",username\n0,anna.smith\n1,007\n",
        '"name","username"\n"Anna Smith","anna.smith"\n"Bond, James","007"\n',
        "username group\nanna.smith 1\n007 2\n",
        "Computer Vision 2027\n\nusername\nanna.smith\n007\n",
    ],
)
def test_usernames_are_read_whole(read, text):
    assert read(text) == ["anna.smith", "007"]


def test_accent_is_spelled_as_signing_in_spells_it(read):
    assert read("username\nzoe\N{COMBINING DIAERESIS}\n") == ["zoë"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("username\nbo\nAnna Smith\ncy\n", "Line 3: `Anna Smith` has a space"),
        ("username\nAnna Smith\n", "Line 2: `Anna Smith` has a space"),
        ("username\nAnna Smith\nBo Li\nCy de Vries\n", "Line 3: `Bo Li` has a space"),
        ("username,group\nAnna Smith,1\nBo Li,2\n", "Line 2: `Anna Smith` has a space"),
        ("username\nAnna\N{NO-BREAK SPACE}Smith\nbo\n", "has a space"),
        ("username\nSmith, Anna\nLi, Bo\n", "Line 2: .*full name"),
        ("username\nSmith;Anna\nLi;Bo\n", "Line 2: `Smith;Anna` is no username"),
        ("username\nAnna\tSmith\nbo\ncy\n", "Line 2: "),
        ("username\nbo\ncy\nSmith, Anna\ndi\n", "Line 4: .*full name"),
        ("username,group\nSmith, Anna,1\nbo,2\n", "Line 2: "),
        ("username group\nAnna Smith 1\nBo Li 2\n", "Line 2: .*full name"),
        ("name\nAnna Smith\nBo Li\n", "headed `username`, and its first line has `name`"),
        ("Anna Smith\nBo Li\n", "headed `username`, and its first line has `Anna Smith`"),
        ("name,username\nAnna,\nBo,bo\n", "Line 2: The username is missing"),
        ("username\nbo\nBo\n", "Line 3: `Bo` is on the roster twice"),
        ("username\no'brien\n", "Line 2: `o'brien` is no username"),
        ("username,username\na,b\nc,d\n", "several columns"),
        ("username\n", "no rows|nobody"),
        ("username\n" + "".join(f"s{number}\n" for number in range(301)), "at most 300"),
    ],
)
def test_roster_that_would_make_a_wrong_account_is_told_the_cause(read, text, cause):
    with pytest.raises(Rejected, match=cause):
        read(text)
