"""A TOML file that names a suite's protocols and each method's files, for `facebench report --suite`."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facebench.api.protocol import Protocol, load
from facebench.api.results import LocalResult
from facebench.api.suite import Suite, placed
from facebench.api.suite_results import SuiteTable
from facebench.tables.problems import Problem, Rejected, listed, quoted
from facebench.tables.text import decode

# What each key may hold, and how a message says so. A tuple lists the values allowed.
Keys = Mapping[str, Any]
TOP: Keys = {"title": str, "rank_by": str, "protocols": dict, "methods": dict}
PROTOCOL: Keys = {
    **dict.fromkeys(("kind", "protocol", "task", "title", "primary"), str),
    **{"path": str | list, "scale": list, "headings": dict, "folds": int, "stratified": bool},
    "weight": int | float,
}
SCORES: Keys = {"scores": str, "polarity": ("similarity", "distance"), "column": str, "in_order": bool}
EMBEDDINGS: Keys = {"embeddings": str, "metric": ("cosine", "euclidean")}


@dataclass(frozen=True)
class ScoredFile:
    table: SuiteTable
    # By method and then by protocol.
    files: Mapping[str, Mapping[str, Path]]


def score_suite_file(path: Path) -> ScoredFile:
    """Paths are from the file's folder. Rejects with the problems of all the methods' files at once."""
    try:
        fields = tomllib.loads(decode(path.read_bytes()))
    except (tomllib.TOMLDecodeError, Rejected) as error:
        raise Rejected(Problem(f"This is not TOML: {error}", file=path.name)) from None
    _check(fields, TOP, path.name, "protocols", "methods")
    methods = {
        name: _answers(name, each, fields["protocols"]) for name, each in fields.pop("methods").items()
    }
    suite = _suite(fields, path.parent)
    results: dict[str, dict[str, LocalResult]] = {}
    files: dict[str, dict[str, Path]] = {}
    problems: list[Problem] = []
    for method, answers in methods.items():
        results[method], files[method] = {}, {}
        for name, options in answers.items():
            protocol, key = suite.protocols[name], "embeddings" if "embeddings" in options else "scores"
            score = protocol.score_embeddings if key == "embeddings" else protocol.score
            files[method][name] = file = path.parent / Path(options.pop(key)).expanduser()
            try:
                results[method][name] = score(file, **options)
            except Rejected as rejected:
                problems += placed(rejected, f"methods.{method}.{name}").problems
    if problems:
        raise Rejected(*problems)
    return ScoredFile(suite.table({method: suite.score(each) for method, each in results.items()}), files)


def _check(fields: object, keys: Keys, place: str, *needed: str) -> None:
    def refuse(message: str) -> Rejected:
        return Rejected(Problem(message, file=place))

    if not isinstance(fields, dict):
        raise refuse(f"Expected a table with {', '.join(keys)}.")
    for key, value in fields.items():
        if key not in keys:
            raise refuse(f"{quoted(key)} is none of the keys {', '.join(keys)}.")
        if isinstance(keys[key], tuple) and value not in keys[key]:
            raise refuse(f"`{key}` takes {' or '.join(keys[key])}, not {quoted(value)}.")
        if not isinstance(keys[key], tuple) and not (isinstance(value, keys[key]) and _items_fit(key, value)):
            raise refuse(f"`{key}` cannot be {quoted(value)}.")
    if missing := [key for key in needed if not fields.get(key)]:
        raise refuse(f"It needs {listed(missing)}.")


def _items_fit(key: str, value: Any) -> bool:
    if key == "scale":
        return len(value) == 2 and all(isinstance(end, int | float) for end in value)
    return key != "path" or all(isinstance(each, str) for each in value)


def _answers(method: str, files: Any, protocols: Keys) -> dict[str, dict[str, Any]]:
    _check(files, dict.fromkeys(protocols, str | dict), f"methods.{method}")
    answers = {name: {"scores": each} if isinstance(each, str) else each for name, each in files.items()}
    for name, options in answers.items():
        keys = EMBEDDINGS if "embeddings" in options else SCORES
        _check(options, keys, f"methods.{method}.{name}", next(iter(keys)))
    return answers


def _suite(fields: dict[str, Any], folder: Path) -> Suite:
    protocols: dict[str, Protocol] = {}
    metrics, weights = {}, {}
    for name, options in fields.pop("protocols").items():
        _check(options, PROTOCOL, f"protocols.{name}", "kind", "path")
        metrics[name], weights[name] = options.pop("primary", None), options.pop("weight", 1)
        given = options.pop("path")
        paths = [folder / Path(each).expanduser() for each in ([given] if isinstance(given, str) else given)]
        try:
            protocols[name] = load(options.pop("kind"), paths, **options)
        except Rejected as rejected:
            raise Rejected(*placed(rejected, f"protocols.{name}").problems) from None
    return Suite(protocols, metrics=metrics, weights=weights, **fields)
