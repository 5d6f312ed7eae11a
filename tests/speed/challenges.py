"""`facebench apply` beside importing the same lists one by one, here and through a server."""

from facebench.synthetic.challenge import write_challenge
from tests.servers import FACEBENCH, Site
from tests.speed.rows import alone, at_most
from tests.speed.timing import process

LISTS = ("dev", "clean", "blurred", "blind-clean", "blind-blurred")


def rows(inputs):
    for pairs in 400, inputs.trials // 10:
        folder = inputs.folder / f"challenge-{pairs}"
        file = write_challenge(folder, pairs=pairs)
        home = Site(folder / "home")
        home.run("user", "add", "olga")
        imports = sum(
            process(
                *(
                    FACEBENCH,
                    "import",
                    "table",
                    folder / f"{name}.csv",
                    "--slug",
                    name,
                    "--task",
                    "verification",
                ),
                *["--embeddings-only"] * ("blind" in name),
                env=home.env,
            ).seconds
            for name in LISTS
        )
        first, again = (process(FACEBENCH, "apply", file, env=home.env) for _ in range(2))
        assert again.result.startswith("Nothing to change")
        work = f"`facebench apply`, five lists of {pairs:,} pairs"
        yield at_most(work, first.seconds, "five imports", imports)
        yield alone("The same again, which changes nothing", again.seconds)
        with Site(folder / "site") as site:
            token = site.add_user("olga", "--organiser")["token"]
            sent = process(FACEBENCH, "apply", file, "--url", site.url, "--token", token)
        assert sent.result.startswith("Changed")
        yield at_most("The first, through a server", sent.seconds, "on the home", first.seconds)
