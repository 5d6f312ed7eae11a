from itertools import product

import numpy as np
import pytest
from PIL import Image

from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions

# The camera's counter starts again within the folder.
NAMES = ["IMG_9998.JPG", "IMG_9999.JPG", "IMG_0001.JPG", "IMG_0002.JPG", "IMG_0003.JPG"]


@pytest.fixture
def busts(pattern, save, tmp_path):
    for place, (subject, position, angle, name) in enumerate(product("12", range(5), (1, 7), NAMES)):
        save(
            tmp_path / f"{subject}/vanilla/pos_{position}/angle_{angle}/{name}", pattern(place, size=(16, 24))
        )
    return tmp_path


def test_positions_are_flipped_with_the_light_reversed_and_the_lightings_in_order(run, busts):
    assert "Added 40 mirrored images" in run("mirror", busts)
    for made, source in {"m_pos_4/angle_7": "pos_0/angle_1", "m_pos_3/angle_1": "pos_1/angle_7"}.items():
        a, b = (np.asarray(Image.open(busts / "2/vanilla" / each / NAMES[0]), int) for each in (made, source))
        assert np.abs(a - b[:, ::-1]).max() <= 2
    protocols = {each.slug: each for each in read_dataset("mirror", [busts], ImportOptions()).protocols}
    assert {image[-12:] for image, _ in protocols["mirrored"].truth.brief.gallery} == {NAMES[3]}


def test_a_second_run_fills_gaps_and_leaves_the_authors_own_images_alone(run, busts, pattern, save):
    own = save(busts / "1/vanilla/m_pos_4/angle_1/001_IMG_0001.JPG", pattern(0))
    run("mirror", busts)
    (busts / "2/vanilla/m_pos_3/angle_7" / NAMES[1]).unlink()
    assert "Added 1 mirrored image " in run("mirror", busts)
    assert list(own.parent.iterdir()) == [own]


def test_other_trees_are_refused(run, busts):
    assert "Found no image of pos_0" in run("mirror", busts / "1/vanilla/pos_2", status=1)
    (busts / "1/vanilla/pos_0/angle_1").rename(busts / "1/vanilla/pos_0/angle_0")
    assert "angles 1 to 7" in run("mirror", busts, status=1)
    assert not list(busts.rglob("m_pos*"))
