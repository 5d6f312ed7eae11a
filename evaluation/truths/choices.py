"""What an organiser says about a dataset's files."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from benchmark.models import ImportRecord
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.scoring.task import Task
from facebench.tables.problems import Problem, Rejected, quoted


@dataclass(frozen=True)
class Choices:
    """None means as before, or else the default."""

    task: str | None = None
    scale: tuple[float, float] | None = None
    sealed: bool | None = None
    keep_ids: bool | None = None
    primary: str | None = None
    headings: dict[str, str] | None = None
    folds: int | None = None
    stratified: bool | None = None
    embeddings_only: bool | None = None

    @property
    def options(self) -> ImportOptions:
        headings, stratified = self.headings or {}, bool(self.stratified)
        return ImportOptions(
            self.task, self.scale, headings=headings, folds=self.folds, stratified=stratified
        )

    def after(self, record: ImportRecord, slug: str, remedy: str) -> "Choices":
        """With the earlier import's choices wherever these say nothing."""
        earlier = record.options
        given = {name: value for name, value in asdict(self).items() if value is not None}
        fixed = given.keys() & {"sealed", "keep_ids", "embeddings_only"}
        if earlier and any(bool(earlier.get(name)) != given[name] for name in fixed):
            was = "sealed" if earlier["sealed"] else "open"
            was += ", with its own ids" if earlier["keep_ids"] else ""
            was += ", for embeddings only" if earlier.get("embeddings_only") else ""
            raise Rejected(Problem(f"{slug} was imported {was}, and its lists stay as issued. {remedy}"))
        if self.task and self.task != earlier.get("task"):
            earlier = earlier | {"scale": None}
        merged = Choices(**(earlier | given))
        return replace(merged, scale=merged.scale and (merged.scale[0], merged.scale[1]))


@dataclass(frozen=True)
class Named:
    """One protocol of the files, under a slug that the organiser gives it."""

    slug: str
    # Which, where the files hold several.
    part: str | None = None
    primary: str | None = None
    # The slug of the phase that a new protocol joins.
    phase: str | None = None

    def taken_from(self, spec: DatasetSpec) -> ProtocolSpec:
        parts = {part.slug: part for part in spec.protocols}
        meant = self.slug if self.slug in parts else spec.default if len(parts) > 1 else next(iter(parts))
        if not (part := parts.get(self.part or meant or "")):
            lack = f", and no {quoted(self.part)}" if self.part else ""
            raise Rejected(Problem(f"The files hold {', '.join(parts)}{lack}. Choose one with --protocol."))
        return part


def metric_titles(task: Task, keys: Sequence[str]) -> dict[str, str]:
    return {key: task.ranking_by(key).metric(key).title for key in keys}


def metric_key(name: str, task: Task, keys: Sequence[str]) -> str | None:
    """The one of `keys` that has this key or title, in any letter case."""
    wanted, titles = name.strip().casefold(), metric_titles(task, keys)
    return next((key for key in keys if wanted in (key.casefold(), titles[key].casefold())), None)
