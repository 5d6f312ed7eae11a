"""Runs a reference method over a protocol, and gives an ordinary prediction file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy.typing as npt
import polars as pl

from facebench.datasets.scut.labels import image_name
from facebench.datasets.scut.landmarks import NO_POINTS, read_landmarks
from facebench.datasets.sources import find_sources
from facebench.datasets.spec import ProtocolSpec
from facebench.datasets.truth import Brief
from facebench.methods.folds import parts_of
from facebench.methods.method import Face, Fold, Method, images_in
from facebench.methods.progress import tracked
from facebench.scoring.registry import task_of
from facebench.sealing.folders import locate
from facebench.tables.problems import Problem, Rejected, listed


def fits(method: Method, protocol: ProtocolSpec) -> bool:
    on_pairs = "image_a" in protocol.truth.table
    task = task_of(protocol.truth.brief)
    if task.matches_pairs and not on_pairs:
        return False
    return task.name in method.predictors and method.on_pairs in (None, on_pairs)


def predict(
    method: Method, protocol: ProtocolSpec, *, images: Path | None, landmarks: Path | None, notes: list[str]
) -> pl.DataFrame:
    brief, parts = protocol.truth.brief, parts_of(protocol)
    names = sorted({name for part in parts for rows in part for name in images_in(rows)})
    measured = _measured(method, names, images, landmarks, notes)
    answers = []
    steps = parts if method.shows_progress else tracked(parts, len(parts), "Folds")
    for number, (train, test) in enumerate(steps, 1):
        fold = Fold(brief, train, test.drop("id"), measured, f"Fold {number} of {len(parts)}")
        values = method.predictors[brief.task](fold)
        answers.append(test.select("id", *_columns(values, brief)))
    # With its folds, a file is refused by a protocol that has the same trials in other folds.
    keys = [name for name in ("id", "fold") if name in protocol.truth.table]
    table = protocol.truth.table.select(keys).join(pl.concat(answers), on="id", maintain_order="left")
    file_format = task_of(brief).file_format
    if file_format.has_polarity and not file_format.heading:
        # Only long rows have a heading that can say that the scores are similarities.
        return table.unpivot(index=keys, variable_name="subject", value_name="similarity")
    return table


def _measured(
    method: Method, names: list[str], images: Path | None, landmarks: Path | None, notes: list[str]
) -> Mapping[str, npt.NDArray[Any]]:
    paths = dict(zip(names, locate(names, images), strict=True)) if images else {}
    if method.measure_all:
        return method.measure_all(paths)
    if not method.measure:
        return {}
    points = {}
    if landmarks:
        found = read_landmarks(find_sources([landmarks]))
        if missing := [name for name in names if image_name(name) not in found]:
            cause = f"There is no landmark file for {listed(missing)}. Name the .pts files with --landmarks."
            raise Rejected(Problem(cause, file=str(landmarks)))
        points = {name: found[image_name(name) or name] for name in names}
        if empty := [name for name in names if not len(points[name])]:
            notes.append(f"With no landmarks, {listed(empty)} got the training mean and trained nothing.")
            names = [name for name in names if name not in empty]
    return {
        name: method.measure(Face(paths.get(name, Path()), points.get(name, NO_POINTS)))
        for name in tracked(names, len(names), "Faces")
    }


def _columns(values: npt.NDArray[Any], brief: Brief) -> list[pl.Series]:
    if heading := task_of(brief).file_format.heading:
        return [pl.Series(heading, values.clip(*brief.scale) if brief.scale else values)]
    return list(map(pl.Series, brief.classes, values.T))
