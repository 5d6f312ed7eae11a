import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facebench.cli import report_suite
from facebench.cli.arguments import (
    EXISTING_FILE,
    KINDS_EPILOG,
    file_options,
    load_protocol,
    polarity,
    protocol_arguments,
)
from facebench.cli.embeddings import embedding_options, file_scorer
from facebench.cli.terminal import print_notes
from facebench.tables.problems import Rejected, Unclear

if TYPE_CHECKING:
    from facebench.api.results import LocalResult
    from facebench.embeddings.space import MetricName


class Report(click.Command):
    def make_context(self, info_name: str | None, args: list[str], *more: Any, **extra: Any) -> click.Context:
        """With --suite the command takes none of its other arguments."""
        has_suite = any(each.partition("=")[0] == "--suite" for each in args)
        make = report_suite.command.make_context if has_suite else super().make_context
        return make(info_name, args, *more, **extra)


@click.command(cls=Report, epilog=KINDS_EPILOG)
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
@embedding_options
def command(
    files: tuple[Path, ...],
    out: Path,
    names: tuple[str, ...],
    primary: str | None,
    distance: bool,
    similarity: bool,
    column: str | None,
    in_order: bool,
    embeddings: bool,
    metric: "MetricName | None",
    as_json: bool,
    **source: Any,
) -> None:
    """Write tables, plots and a methods paragraph for a paper, with no server.

    Several files stand side by side, and the first is tested against each of the others.
    For several protocols, see `facebench report --suite FILE --help`.

    \b
    Example:
      facebench report lfw pairs.txt new.csv old.csv --name Ours --name Baseline --out paper
    """
    from facebench.api.protocol import compare
    from facebench.cli.bundle_folder import file_digest, write_bundle
    from facebench.exports.bundle import bundle
    from facebench.exports.context import Context
    from facebench.plots.plot import Entry
    from facebench.scoring.registry import task_of

    names = _names(names, files)
    stated = polarity(distance=distance, similarity=similarity)
    score = file_scorer(
        embeddings=embeddings, metric=metric, polarity=stated, column=column, in_order=in_order
    )
    protocol = load_protocol(**source)
    truth = protocol.spec.truth
    task = task_of(truth.brief)
    rankable = task.rankable(truth) or [task.metrics[0].key]
    if primary and primary not in rankable:
        raise click.UsageError(f"--primary must be one of {', '.join(rankable)}.")
    results = _score_all(partial(score, protocol), files)
    entries = list(map(Entry, names, results, map(file_digest, files)))
    context = Context(
        dataset=protocol.dataset.title,
        protocol=protocol.spec.title,
        primary=primary or rankable[0],
        bibtex=protocol.dataset.bibtex,
        own=protocol.spec.own,
        truth_digest=truth.digest,
        reported=protocol.spec.reported,
    )
    written = bundle(context, entries, [compare(results[0], other) for other in results[1:]])
    write_bundle(written, out)
    if as_json:
        click.echo(json.dumps({"folder": str(out), "files": sorted(written)}))
    else:
        for entry in entries:
            if entry.result.read_as:
                click.echo(f"{entry.name}: {entry.result.read_as}")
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


def _score_all(score: Callable[[Path], "LocalResult"], files: tuple[Path, ...]) -> list["LocalResult"]:
    """Rejects with the problems of all files at once, each under its file's name."""
    results, problems, question = [], [], None
    for file in files:
        try:
            results.append(score(file))
        except Rejected as rejected:
            problems += [replace(problem, file=str(file)) for problem in rejected.problems]
            question = rejected.question if isinstance(rejected, Unclear) else question
    if problems:
        raise Unclear(*problems, question=question) if question else Rejected(*problems)
    return results
