"""A suite's columns: their names, and the splits that they share."""

from collections import Counter
from collections.abc import Sequence

from benchmark.models import Protocol, SuiteColumn
from evaluation.models import Split

MIXED = "A suite is all open or all sealed."


def splits_of(protocols: Sequence[Protocol]) -> list[str]:
    """Those that every protocol's board shows. The first decides the ranking now."""
    shown = {
        Split.ALL: not any(each.sealed for each in protocols),
        Split.PRIVATE: all(each.revealed_at for each in protocols),
        Split.PUBLIC: all(each.sealed or each.revealed_at for each in protocols),
    }
    return [str(split) for split, is_shown in shown.items() if is_shown]


def protocol_of(column: SuiteColumn) -> Protocol:
    """For a suite that someone may see, or is saving."""
    assert column.protocol
    return column.protocol


def headings_of(columns: Sequence[SuiteColumn]) -> list[str]:
    """A column without its own is named by as little as tells it from the others."""
    protocols = list(map(protocol_of, columns))
    per_dataset = Counter(each.dataset_id for each in protocols)

    def default(protocol: Protocol) -> str:
        if len(per_dataset) == 1:
            return protocol.slug
        return protocol.dataset.title + (f" {protocol.slug}" if per_dataset[protocol.dataset_id] > 1 else "")

    names = [column.heading or default(each) for column, each in zip(columns, protocols, strict=True)]
    return [
        name if names.count(name) == 1 else str(each) for name, each in zip(names, protocols, strict=True)
    ]
