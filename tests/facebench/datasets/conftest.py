import pytest

from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.tables.problems import Rejected


@pytest.fixture(scope="session")
def read():
    return lambda kind, *paths, **options: read_dataset(kind, paths, ImportOptions(**options))


@pytest.fixture(scope="session")
def protocols(read):
    """A dataset's protocols by slug."""
    return lambda *arguments, **options: {each.slug: each for each in read(*arguments, **options).protocols}


@pytest.fixture(scope="session")
def digests(read):
    return lambda *arguments, **options: [
        (each.slug, each.truth.digest) for each in read(*arguments, **options).protocols
    ]


@pytest.fixture(scope="session")
def rejection(read):
    """The message with which the files are refused."""

    def message(*arguments, **options):
        with pytest.raises(Rejected) as caught:
            read(*arguments, **options)
        return str(caught.value)

    return message


@pytest.fixture
def write(tmp_path):
    def file(name, lines):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    return file


@pytest.fixture
def edit(tmp_path):
    """Rewrites the lines of the one file of this name."""

    def change(name, how):
        (path,) = tmp_path.rglob(name)
        path.write_text("\n".join(how(path.read_text().splitlines())) + "\n")
        return path

    return change
