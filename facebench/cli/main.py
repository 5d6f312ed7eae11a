"""The `facebench` command. Each subcommand's module is loaded only when it is called."""

import atexit
import gc
from pkgutil import resolve_name
from typing import Any

import click

from facebench.cli.apps import APPS, from_app
from facebench.cli.terminal import print_rejection
from facebench.tables.problems import Rejected

COMMANDS = {
    "serve": "evaluation.commands.serve",
    "import": "evaluation.commands.import_dataset",
    "apply": "facebench.cli.apply",
    "suite": "leaderboard.commands.suite",
    "user": "benchmark.commands.user",
    "trials": "facebench.cli.trials",
    "score": "facebench.cli.score",
    "check": "facebench.cli.check",
    "submit": "facebench.cli.submit",
    "report": "facebench.cli.report",
    "pairs": "facebench.cli.pairs",
    "release": "facebench.cli.release",
    "baseline": "facebench.cli.baseline",
    "impair": "facebench.cli.impair",
    "mirror": "facebench.cli.mirror",
    "worker": "evaluation.commands.worker",
    "rescore": "evaluation.commands.rescore",
    "backup": "benchmark.commands.backup",
    "restore": "benchmark.commands.restore",
    "manage": "benchmark.commands.manage",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (module := COMMANDS.get(cmd_name)):
            return None
        load = from_app if module.startswith(APPS) else resolve_name
        command: click.Command = load(f"{module}:command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Rejected as rejected:
            print_rejection(rejected)
            ctx.exit(1)
        except ModuleNotFoundError as missing:
            if missing.name != "fcntl":
                raise
            raise click.ClickException("The server needs Linux or macOS. On Windows, use WSL.") from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="facebench")
def main() -> None:
    """An evaluation server with leaderboards for face-analysis benchmarks.

    \b
    Example:
      facebench serve --demo
    """


def run() -> None:
    """The installed command. Most of its objects live to its end, so it rarely collects garbage."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    main()
