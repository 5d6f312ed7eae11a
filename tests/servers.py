"""Real servers on loopback, each in a folder of its own. Each ends only the processes that it started."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psycopg

FACEBENCH = str(Path(sys.executable).with_name("facebench"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=90, pause=0.05):
    """The condition's first true value. The limit only keeps a broken run from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s for {condition}")
        time.sleep(pause)
    return value


class Service:
    """A process that `start` waits for, and that can be started again after `stop`."""

    stop_signal = signal.SIGTERM

    def __init__(self, folder, command, **options):
        folder.mkdir(parents=True, exist_ok=True)
        self.log = folder / f"{type(self).__name__.lower()}.log"
        self.command, self.options = list(map(str, command)), options | {"cwd": folder}

    def is_ready(self):
        return True

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
        wait_for(lambda: self.process.poll() is not None or self.is_ready())
        assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self, number=None):
        self.process.send_signal(number or self.stop_signal)
        self.process.wait(60)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()


class Redis(Service):
    def __init__(self, folder, program):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        super().__init__(
            folder, [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        )

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Postgres(Service):
    stop_signal = signal.SIGINT

    def __init__(self, program):
        initdb = program("initdb")
        # PostgreSQL refuses to run as root, and its own user cannot enter pytest's folders.
        user = "postgres" if os.geteuid() == 0 else None
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="facebench-postgres-")), free_port()
        if user:
            shutil.chown(self.folder, user)
        data = self.folder / "data"
        create = [initdb, "--no-sync", "-A", "trust", "-U", "facebench", "-E", "UTF8", data]
        subprocess.run(create, user=user, cwd=self.folder, check=True, capture_output=True)
        command = [program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", self.folder]
        super().__init__(self.folder, command, user=user)
        self.databases = 0

    def url(self, database="postgres"):
        return f"postgres://facebench@127.0.0.1:{self.port}/{database}"

    def is_ready(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self):
        self.databases += 1
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE test_{self.databases}")
        return self.url(f"test_{self.databases}")

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class Site(Service):
    """`facebench serve` on a home of its own. Keywords are settings: `BROKER_URL=...`."""

    def __init__(self, folder, *arguments, executable=FACEBENCH, **settings):
        self.executable, self.port, self.home = executable, free_port(), folder / "home"
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("FACEBENCH_")}
        settings = {"HOME": self.home, "URL": self.url} | settings
        self.env |= {f"FACEBENCH_{name}": str(value) for name, value in settings.items()}
        super().__init__(folder, [executable, "serve", "--port", self.port, *arguments], env=self.env)

    def is_ready(self):
        try:
            return httpx.get(f"{self.url}/healthz", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def run(self, *arguments, check=True, token=""):
        """Another `facebench` command with the same settings."""
        command = [self.executable, *map(str, arguments)]
        env = self.env | {"FACEBENCH_TOKEN": token}
        done = subprocess.run(
            command, env=env, cwd=self.log.parent, capture_output=True, text=True, timeout=600
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def add_user(self, name, *arguments):
        return json.loads(self.run("user", "add", name, "--json", *arguments).stdout)

    def client(self, token=None):
        return Client(self.url, token)


class Client(httpx.Client):
    """The REST API as a participant's script uses it. A protocol is named `dataset/protocol`."""

    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False)

    @staticmethod
    def address(protocol):
        return "/api/v1/datasets/{}/protocols/{}/".format(*protocol.split("/"))

    def upload(self, protocol, content, name="Method", file_name="scores.csv", headers=None, **fields):
        files = {"file": (file_name, content)}
        return self.post(
            self.address(protocol) + "submissions/",
            data={"name": name, **fields},
            files=files,
            headers=headers,
        )

    def outcome(self, submission_id, pause=0.05):
        def ended():
            submission = self.get(f"/api/v1/submissions/{submission_id}/").raise_for_status().json()
            return submission["status"] not in ("queued", "running") and submission

        return wait_for(ended, 300, pause)

    def score(self, *arguments, **fields):
        return self.outcome(self.upload(*arguments, **fields).raise_for_status().json()["id"])

    def board(self, protocol, **query):
        return self.get(self.address(protocol) + "leaderboard/", params=query).raise_for_status().json()
