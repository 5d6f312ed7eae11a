"""The image names of a dataset that ships no list: from its folders, or from a text listing of them."""

import re
from collections.abc import Iterator, Sequence

from facebench.datasets.sources import Source, is_hidden, matching, not_found
from facebench.tables.problems import listed, quoted

EXTENSION = r"\.(?:jpe?g|png)"
# A listing's line may be quoted, and have other columns after the path.
LISTED = re.compile(rf"[^\"]*?{EXTENSION}(?![\w.])", re.IGNORECASE)


def find_images(sources: Sequence[Source], shape: str, example: str, notes: list[str]) -> list[re.Match[str]]:
    """A match for each path that ends in `shape` and an image's extension."""
    fits = re.compile(rf"(?<![\w.-]){shape}{EXTENSION}$", re.IGNORECASE).search
    images = matching(sources, f".*{EXTENSION}")
    matches = [fits(image.path) for image in images]
    found = [match for match in matches if match]
    if strays := [image.path for image, match in zip(images, matches, strict=True) if not match]:
        notes.append(f"Left out, as not named like {example}: {listed(strays)}.")
    listings = [source for source in sources if source.named and not LISTED.fullmatch(source.name)]
    for listing in listings or ([] if found else matching(sources, r".*\.(txt|csv|lst)")):
        for number, path in _paths(listing):
            if not (match := fits(path)):
                raise listing.rejected(f"Expected a path like {example}, but found {quoted(path)}.", number)
            found.append(match)
    if not found:
        raise not_found(sources, f"images named like {example}, or a text file that lists them")
    return found


def _paths(listing: Source) -> Iterator[tuple[int, str]]:
    """The lines from the first image on, without the folders and other files that `find` prints too."""
    text = listing.text().replace("\\", "/")
    begun = False
    for number, line in enumerate(text.splitlines(), 1):
        line = line.strip(' \t",;')
        if not line or line.startswith("#") or is_hidden("/".join(line.split("/")[-2:])):
            continue
        if image := LISTED.search(line):
            begun = True
            yield number, image[0]
        elif begun and not ("/" in line or "." in line or f"{line}/" in text):
            yield number, line
