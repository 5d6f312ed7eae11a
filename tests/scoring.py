"""Scores a file against a bare truth, as the Python API does against a loaded protocol."""

from facebench.predictions.format import Options
from facebench.scoring.files import read_file, result_of


def score_file(path, truth, **options):
    return result_of(read_file(path, truth, sealed=False, name=path.name, options=Options(**options)), truth)
