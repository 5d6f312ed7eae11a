"""Real servers on loopback, each in a folder of its own. Each ends only the processes that it started."""

import json
import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import weakref
from contextlib import closing, contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil
import psycopg

FACEBENCH = str(Path(sys.executable).with_name("facebench"))
# Here and in every process started from here, boto3 asks no cloud's metadata service.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


# Below the range from which systems give ports to outgoing connections, so that none takes the port
# of a server that is down for a moment. For the same reason, test processes that run at once share none.
OWN_PORTS = range(10_000 + os.getpid() % 64, 30_000, 64)
PORTS = cycle(random.sample(OWN_PORTS, len(OWN_PORTS)))


def free_port():
    for port in islice(PORTS, len(OWN_PORTS)):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free")


def find_program(name):
    # Debian keeps PostgreSQL's server programs off the path.
    path = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
    return shutil.which(name, path=path)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: all(map(is_gone, processes)))


def wait_for(condition, seconds=90, pause=0.05):
    """The condition's first true value. The limit only keeps a broken run from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s for {condition}")
        time.sleep(pause)
    return value


@contextmanager
def paused(processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            process.resume()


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
        try:
            wait_for(lambda: self.process.poll() is not None or self.is_ready())
        except TimeoutError:
            self.crash()
            raise
        assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self, number=None):
        self.process.send_signal(number or self.stop_signal)
        self.process.wait(60)

    def family(self):
        """The process and all that it started."""
        process = psutil.Process(self.process.pid)
        return [process, *process.children(recursive=True)]

    def crash(self):
        # Stopped first, so that it starts nothing new in the meantime.
        self.process.send_signal(signal.SIGSTOP)
        kill(self.family())
        self.process.wait()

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
        return listens(self.port)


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


class Bucket(Service):
    """SeaweedFS, serving S3."""

    def __init__(self, folder, program):
        parts = ("master", "volume", "filer", "s3")
        self.ports = ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        command = [
            *(program("weed"), "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=50"),
            *("-s3.port.iceberg=0", "-s3.config=keys.json", "-master.peers=none"),
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        super().__init__(folder, command)
        keys = {"accessKey": "test", "secretKey": "sec/ret"}
        identity = {"name": "test", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "keys.json").write_text(json.dumps({"identities": [identity]}))
        self.port = ports["s3.port"]
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.url = f"s3://test:sec%2Fret@facebench/site?endpoint={self.endpoint}&region=us-east-1"

    def client(self):
        import boto3

        session = boto3.Session("test", "sec/ret", region_name="us-east-1")
        return session.client("s3", endpoint_url=self.endpoint)

    def is_ready(self):
        from botocore.exceptions import BotoCoreError, ClientError

        if not listens(self.port):
            return False
        with suppress(BotoCoreError, ClientError), closing(self.client()) as client:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="facebench")
            return client.put_object(Bucket="facebench", Key="ready", Body=b"ready")
        return False

    def stop(self, number=None):
        """Its own way takes 20 s."""
        super().stop(signal.SIGKILL)
        for port in self.ports.values():
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()


class Facebench(Service):
    """A command that supervises processes."""

    def role(self, *words):
        """The processes of a role, such as `worker small`."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if tuple(child.cmdline()[4 : 4 + len(words)]) == words:
                    family = [child, *child.children(recursive=True)]
                    found += [one for one in family if "resource_tracker" not in " ".join(one.cmdline())]
        return found


class Worker(Facebench):
    """`facebench worker` for a site. Keywords replace the site's settings."""

    def __init__(self, folder, site, *arguments, **settings):
        env = site.env | {f"FACEBENCH_{name}": str(value) for name, value in settings.items()}
        super().__init__(folder, [site.executable, "worker", *arguments], env=env)


class Site(Facebench):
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
            return listens(self.port) and self.client().get("/healthz").is_success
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

    def query(self, sql):
        url = self.env.get("FACEBENCH_DATABASE_URL")
        database = (
            psycopg.connect(url) if url else sqlite3.connect(self.home / "facebench.sqlite3", timeout=60)
        )
        with closing(database), database:
            cursor = database.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def add_user(self, name, *arguments):
        return json.loads(self.run("user", "add", name, "--json", *arguments).stdout)

    def client(self, token=None):
        return Client(self.url, token)


class Client(httpx.Client):
    """The REST API as a participant's script uses it. A protocol is named `dataset/protocol`."""

    def __init__(self, url, token, verify=False):
        # Loading the system's certificates, which plain HTTP has no use for, takes longer than a request.
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False, verify=verify)
        # Left to the collector, its sockets would warn in the middle of some later test.
        weakref.finalize(self, self._transport.close)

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
