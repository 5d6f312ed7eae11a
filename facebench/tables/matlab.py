"""A program that turns the MATLAB file on its input into an .npz on its output.

It runs apart because a damaged file can crash scipy's reader, and the process with it.
Its argument is the most bytes that the arrays may take.
"""

import io
import math
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

TOO_LARGE = 3
# A string, table or categorical array, which MATLAB stores in a form that only it can read.
OPAQUE = 4


def main() -> None:
    from scipy.io import loadmat, whosmat

    source, target = io.BytesIO(sys.stdin.buffer.read()), io.BytesIO()
    try:
        variables = whosmat(source)
    except TypeError:
        # scipy fails on the shape that an opaque variable lacks. In a damaged file it fails alike.
        if b"MCOS" in source.getvalue() or int.from_bytes(source.getvalue()[116:124].strip(b" ")):
            sys.exit(OPAQUE)
        raise
    if sum(8 * math.prod(shape) for _, shape, _ in variables) > int(sys.argv[1]):
        sys.exit(TOO_LARGE)
    # As a member's name, `file` would clash with savez's own argument.
    arrays: dict[str, Any] = {
        f"/{name}": array for name, array in _arrays(loadmat(source, simplify_cells=True))
    }
    np.savez(target, **arrays)
    sys.stdout.buffer.write(target.getvalue())


def _arrays(variables: Mapping[str, Any]) -> Iterator[tuple[str, npt.NDArray[Any]]]:
    for name, value in variables.items():
        if type(value).__name__ == "MatlabOpaque":
            sys.exit(OPAQUE)
        if isinstance(value, dict):
            yield from _arrays(value)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield from ((field, np.array([str(item[field]) for item in value])) for field in value[0])
        elif isinstance(value, np.ndarray) and not name.startswith("__") and not value.dtype.names:
            yield name, np.array(np.frompyfunc(str, 1, 1)(value), str) if value.dtype.hasobject else value


if __name__ == "__main__":
    main()
