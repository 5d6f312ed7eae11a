import pytest

from facebench.tables.text import decode


@pytest.mark.parametrize("word", ["Loë Débâ", "é", "Müller", "ñandú", "张伟"])
@pytest.mark.parametrize("rows", [1, 40])
def test_valid_utf_8_is_never_taken_for_another_encoding(word, rows):
    text = "a,b,label,slice_group\n" + "".join(f"a{n}.jpg,b{n}.jpg,{n % 2},{word}\n" for n in range(rows))
    assert decode(text.encode()) == text
