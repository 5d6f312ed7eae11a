"""What a paper bundle says beside the results."""

from dataclasses import dataclass

from facebench.datasets.spec import Reported


@dataclass(frozen=True, kw_only=True)
class Context:
    dataset: str
    protocol: str
    # The key of the metric that ranks.
    primary: str
    bibtex: str = ""
    # True where facebench defines the protocol and the dataset's authors do not.
    own: bool = False
    decimals: int | None = None
    truth_digest: str | None = None
    # Printed on every plot and table, such as "Synthetic data".
    stamp: str = ""
    # What papers print for this protocol.
    reported: tuple[Reported, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.dataset}, {self.protocol}"
