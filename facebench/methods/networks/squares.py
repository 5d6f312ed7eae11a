"""Every image, decoded once as an RGB square. They lie in a temporary file, and need not fit in memory."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import numpy.typing as npt
from joblib import Parallel, delayed
from PIL import Image

from facebench.methods.pixels import read_image
from facebench.methods.progress import tracked
from facebench.tables.problems import Problem, Rejected, counted

Pixels = npt.NDArray[np.uint8]
MOST_NAMED = 20


def read_squares(paths: Mapping[str, Path], side: int) -> dict[str, Pixels]:
    """Rejects with the names of the unreadable images, if there are any."""
    read = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
    squares, problems = read(delayed(_square)(path, side) for path in paths.values()), []
    try:
        with tempfile.TemporaryFile() as file:
            for square in tracked(squares, len(paths), "Images"):
                if isinstance(square, Problem):
                    problems.append(square)
                elif not problems:
                    file.write(square)
            if problems:
                more = Problem(f"In all, {counted(len(problems), 'image')} cannot be read.")
                raise Rejected(*problems[:MOST_NAMED], *[more] * (len(problems) > MOST_NAMED))
            file.flush()
            stored = np.memmap(file, np.uint8, "r", shape=(len(paths), side, side, 3))
    except OSError as error:
        need = f"The decoded images need {len(paths) * side**2 * 3 / 1e6:,.0f} MB here: {error.strerror}."
        raise Rejected(
            Problem(f"{need} Set TMPDIR to another folder.", file=tempfile.gettempdir())
        ) from error
    return dict(zip(paths, np.asarray(stored), strict=True))


def _square(path: Path, side: int) -> bytes | Problem:
    try:
        image = read_image(path, at_least=side)
    except Rejected as rejected:
        return rejected.problems[0]
    return image.convert("RGB").resize((side, side), Image.Resampling.BICUBIC).tobytes()
