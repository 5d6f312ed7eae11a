"""Corrections of stored datasets rely on a key's ids, order and split, so these may never change.

The values are those of the first release, commit c186cab. Do not record them anew.
"""

import hashlib
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from facebench.datasets.spec import DatasetSpec, ProtocolSpec
from facebench.datasets.truth import Brief, Truth
from facebench.sealing.seal import seal

# More than the split has bundles.
ROWS = range(3000)


def scattered(limit, salt):
    """Synthetic numbers that no library's generator can change."""
    return [int(hashlib.sha256(f"{salt}{row}".encode()).hexdigest(), 16) % limit for row in ROWS]


def truth(brief, labels, **columns):
    return Truth(brief, pl.DataFrame({"id": [f"zoë/{row}.jpg" for row in ROWS], "label": labels} | columns))


def rated(**columns):
    return truth(Brief("regression", scale=(1, 5)), [1 + n / 100 for n in scattered(400, "r")], **columns)


def paired(images, *, subjects=False, **columns):
    ends = {f"image_{side}": scattered(images, side) for side in "ab"}
    labels = [a % 3 == b % 3 for a, b in zip(*ends.values(), strict=True)]
    if subjects:
        columns |= {f"subject_{side}": [f"s{n % 3}" for n in ends[f"image_{side}"]] for side in "ab"}
    return truth(Brief("verification"), labels, **ends, **columns)


def cases():
    classes, folds = tuple("abcdefghij"), [n + 1 for n in scattered(5, "f")]
    named = [classes[n] for n in scattered(10, "c")]
    gallery = tuple((f"gallery/{name}.jpg", name) for name in classes)
    shares = np.array([[n / 10, 1 - n / 10] for n in scattered(11, "d")])
    roles = [("train", "test")[n] for n in scattered(2, "t")]
    return {
        "ratings": [rated()],
        "whole-number ids": [rated(id=list(ROWS))],
        "subjects and folds": [rated(subject=scattered(700, "s"), fold=folds)],
        "repeated images": [rated(image=[f"{n}.png" for n in scattered(1000, "i")])],
        "own split": [rated(split=[("public", "private")[n] for n in scattered(2, "p")])],
        "classes": [truth(Brief("classification", classes=classes), named, fold=folds)],
        "distributions": [truth(Brief("distribution", classes=("1", "2")), shares)],
        "gallery": [truth(Brief("identification", classes=classes, gallery=gallery), named)],
        "sparse pairs": [paired(20_000, fold=folds)],
        "repeated pairs": [paired(90, subjects=True, role=roles)],
        "two protocols": [rated(fold=folds), replace(rated(), table=rated().table.reverse().head(1200))],
    }


def issued(truths, *, keep_ids):
    """A hash of the lists as first issued, and again after a correction that changes the trials."""
    sha, previous = hashlib.sha256(), {}
    for rows in (slice(0 if keep_ids else 100, None), slice(None, -100)):
        protocols = tuple(
            ProtocolSpec(f"p{n}", "", "", replace(each, table=each.table[rows]))
            for n, each in enumerate(truths)
        )
        spec = DatasetSpec("Synthetic", "", protocols, None, published=False)
        sealed = seal(spec, key=b"a stored key", keep_ids=keep_ids, previous=previous).spec
        previous = {protocol.slug: protocol.truth for protocol in sealed.protocols}
        for each in previous.values():
            sha.update(
                repr((each.table.columns, each.table.rows(), each.brief.classes, each.brief.gallery)).encode()
            )
    return sha.hexdigest()[:16]


# With new ids, and with the table's own.
FIRST_RELEASE = {
    "ratings": ("e65b82e778f11eb7", "1da8444ea1f6b1bb"),
    "whole-number ids": ("35a5f9fe9684a7ea", "3671e43b1d8b66ee"),
    "subjects and folds": ("bedd5870d102523f", "52e3ef42016904c5"),
    "repeated images": ("553bfdaab3571f50", "fc364a4635cdc4ea"),
    "own split": ("0554e2af16019c61", "93a40f565bf41201"),
    "classes": ("6dfdd1f4a6bd440c", "f80eb2a314abc086"),
    "distributions": ("086082a7dad1d11b", "a59a1e7359140632"),
    "gallery": ("35fedfa3bf56545e", "47e249ae222c3078"),
    "sparse pairs": ("d2e5c93cb1d08379", "85dfbfee09de42cf"),
    "repeated pairs": ("9c02110aae9caeac", "668b9b6eb02d6ee6"),
    "two protocols": ("a6c8f4e384a9d07d", "0558a9ab85d5f11d"),
}


@pytest.mark.parametrize("case", FIRST_RELEASE)
def test_a_key_gives_the_ids_order_and_split_of_the_first_release(case):
    truths = cases()[case]
    assert (issued(truths, keep_ids=False), issued(truths, keep_ids=True)) == FIRST_RELEASE[case]
