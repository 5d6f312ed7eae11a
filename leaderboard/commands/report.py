import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchmark.commands.files import (
    EXISTING_FILE,
    KINDS_EPILOG,
    protocol_arguments,
    read_protocol,
    siblings_of,
)
from benchmark.tables.problems import Rejected
from evaluation.commands.terminal import file_options, polarity, print_notes

if TYPE_CHECKING:
    from benchmark.datasets.spec import DatasetSpec
    from benchmark.datasets.truth import Truth
    from evaluation.predictions.reader import Options, Predictions


@click.command(epilog=KINDS_EPILOG)
@protocol_arguments
@click.argument("files", nargs=-1, required=True, type=EXISTING_FILE, metavar="FILE...")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where to write.",
)
@click.option(
    "--name",
    "names",
    multiple=True,
    metavar="METHOD",
    help="Once per file, in their order. Default: the file's name.",
)
@click.option("--primary", metavar="METRIC", help="The metric to lead with. Default: the one that ranks.")
@file_options
def command(
    files: tuple[Path, ...],
    out: Path,
    names: tuple[str, ...],
    primary: str | None,
    distance: bool,
    similarity: bool,
    column: str | None,
    as_json: bool,
    **source: Any,
) -> None:
    """Write tables, plots and a methods paragraph for a paper, with no server.

    Several files stand side by side, and the first is tested against each of the others.

    \b
    Example:
      facebench report lfw pairs.txt new.csv old.csv --name Ours --name Baseline --out paper
    """
    from evaluation.predictions.reader import Options
    from evaluation.scoring.registry import TASKS
    from leaderboard.commands.folder import write_bundle
    from leaderboard.exports.bundle import Context, bundle
    from leaderboard.plots.registry import Entry

    names = _names(names, files)
    options = Options(column, polarity(distance=distance, similarity=similarity))
    dataset, protocol = read_protocol(**source)
    truth = protocol.truth
    task = TASKS[truth.brief.task]
    rankable = task.rankable(truth) or [task.metrics[0].key]
    if primary and primary not in rankable:
        raise click.UsageError(f"--primary must be one of {', '.join(rankable)}.")
    answers = _read(files, dataset, truth, options)
    entries = []
    for name, file, answer in zip(names, files, answers, strict=True):
        result = task.score(answer.values, truth)
        entries.append(Entry(name, replace(result, notes=answer.notes + result.notes), _digest(file)))
    context = Context(
        dataset=dataset.title,
        protocol=protocol.title,
        primary=primary or rankable[0],
        bibtex=dataset.bibtex,
        own=protocol.own,
        truth_digest=truth.digest,
    )
    written = bundle(
        context, entries, [task.compare(answers[0].values, other.values, truth) for other in answers[1:]]
    )
    write_bundle(written, out)
    if as_json:
        click.echo(json.dumps({"folder": str(out), "files": sorted(written)}))
    else:
        print_notes(f"{entry.name}: {note}" for entry in entries for note in entry.result.notes)
        click.echo(f"Wrote {len(written)} files to {out}. Start with main.tex, which shows them all.")


def _names(given: tuple[str, ...], files: tuple[Path, ...]) -> tuple[str, ...]:
    if given and len(given) != len(files):
        raise click.UsageError(f"Give --name once for each file ({len(files)}), or not at all.")
    names = given or tuple(file.stem for file in files)
    if len(set(names)) < len(names) or not all(map(str.strip, names)):
        raise click.UsageError("Each file needs a name of its own. Give --name once for each.")
    # A name that is not UTF-8 could be written to no file.
    return tuple(map(click.format_filename, names))


def _read(
    files: tuple[Path, ...], dataset: "DatasetSpec", truth: "Truth", options: "Options"
) -> list["Predictions"]:
    """Rejects with the problems of all files at once, each under its file's name."""
    from evaluation.scoring.files import read_file

    siblings = siblings_of(dataset, truth)
    answers, problems = [], []
    for file in files:
        try:
            answers.append(
                read_file(file, truth, sealed=False, name=file.name, options=options, siblings=siblings)
            )
        except Rejected as rejected:
            problems += [replace(problem, file=str(file)) for problem in rejected.problems]
    if problems:
        raise Rejected(*problems)
    return answers


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
