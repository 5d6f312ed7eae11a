import numpy as np
import pytest
from PIL import Image
from scipy.stats import multivariate_normal

from facebench.methods import gabor, ratios
from facebench.methods.densities import log_density
from facebench.methods.method import Face
from facebench.methods.pixels import read_image
from facebench.methods.pointfive import better_halves, optimal_curve


def test_the_18_ratios_ignore_place_size_and_tilt():
    points = np.random.default_rng(0).normal(size=172).view(complex)
    first, moved = (ratios.measure(Face(None, shape)) for shape in (points, points * (2 + 1j) + 40))
    assert len(set(first)) == 18
    np.testing.assert_allclose(first, moved)


@pytest.mark.parametrize(("scale", "direction"), [(0, 0), (2, 3), (4, 6)])
def test_a_grating_excites_its_own_gabor_filter_at_any_phase_and_brightness(scale, direction):
    y, x = np.mgrid[:350, :350]
    along = x * np.cos(direction * np.pi / 8) + y * np.sin(direction * np.pi / 8)
    grating = 7 + np.sin(2 * np.pi * along / (4 * 2 ** (scale / 2)))
    for responses in gabor.magnitudes(grating, np.array([175 + 175j, 101 + 230j])).reshape(2, 5, 8):
        assert responses.max() == responses[scale, direction] == pytest.approx(0.5, abs=0.01)


def test_gabor_features_follow_the_landmarks_on_an_image_of_any_size(save, tmp_path):
    values = np.zeros((700, 1400))
    values[:350, 700:] = np.sin(np.arange(700) / 5)
    face = Face(save(tmp_path / "face.png", values), np.array([1050 + 175j, 350 + 525j] * 43))
    striped, plain = gabor.KEYPOINTS_GR.measure(face).reshape(86, 40)[:2].max(axis=1)
    assert (striped > 0.1, plain < 1e-6) == (True, True)
    assert gabor.GRID_GR.measure(face).shape == (2560,)


def test_the_half_in_shadow_is_dropped_on_either_side(pattern):
    halves = np.array([0.6 + pattern(seed, size=(48, 24)) / 5 for seed in range(12)])
    faces = np.concatenate([halves, halves[:, :, ::-1]], axis=2)
    faces[:4, :, :24] *= 0.4
    faces[4:8, :, 24:] *= 0.4
    np.testing.assert_array_equal(better_halves(faces, optimal_curve(faces)), halves)


def test_subspace_density_is_near_the_true_gaussians():
    random, sigmas = np.random.default_rng(0), np.r_[np.linspace(9, 3, 20), np.ones(40)]
    train, test = (random.normal(0, sigmas, (rows, 60)) for rows in (4000, 200))
    true = multivariate_normal(cov=np.diag(sigmas**2)).logpdf(test)
    assert np.abs(log_density(train, test, gaussians=1) - true).mean() < 0.7


def test_images_are_read_upright_and_16_bits_are_scaled(tmp_path):
    Image.fromarray(np.array([[0, 257 * 100, 65535]], np.uint16)).save(tmp_path / "deep.png")
    assert np.asarray(read_image(tmp_path / "deep.png")).tolist() == [[0, 100, 255]]
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("CMYK", (30, 20)).save(tmp_path / "turned.jpg", exif=exif)
    image = read_image(tmp_path / "turned.jpg")
    assert (image.size, image.mode) == ((20, 30), "RGB")
