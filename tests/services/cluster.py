"""The services of deploy/compose.yaml as plain processes on loopback, with a bucket and no shared folder."""

import json
import os
import shutil
import ssl
import subprocess
from contextlib import suppress

import httpx

from tests.servers import Bucket, Client, Redis, Service, Site, Worker, free_port
from tests.services.contest import ROOT, Contest

DEPLOY = ROOT / "deploy"


def compose_config(folder, program, **variables):
    """What Compose makes of the file and a filled-in env.example."""
    shutil.copytree(DEPLOY, folder / "deploy")
    lines = [
        (DEPLOY / "env.example").read_text(),
        *(f"{name}='{value}'" for name, value in variables.items()),
    ]
    (folder / "deploy/.env").write_text("\n".join(lines))
    command = [program("docker-compose"), "config", "--format", "json"]
    env = {"HOME": str(folder), "PATH": os.environ["PATH"]}
    return subprocess.run(
        command, cwd=folder / "deploy", env=env, capture_output=True, text=True, check=False
    )


class Proxy(Service):
    """Caddy with deploy/Caddyfile. For an IP address it signs its own certificate."""

    def __init__(self, folder, program, service, site):
        """`service` is the proxy's part of the compose file, and `site` stands behind it."""
        self.url = service["environment"]["FACEBENCH_PUBLIC_URL"].rstrip("/")
        env = service["environment"] | {"FACEBENCH_UPSTREAM": f"127.0.0.1:{site.port}"}
        env |= {"HOME": str(folder), "PATH": os.environ["PATH"]}
        super().__init__(folder, [program("caddy"), "run", "--config", "caddy.json"], env=env)
        entrypoint = [word.replace("$$", "$") for word in service["entrypoint"]]
        adapt = [*entrypoint, program("caddy"), "adapt", "--config", DEPLOY / "Caddyfile"]
        config = json.loads(subprocess.run(adapt, env=env, capture_output=True, check=True).stdout)
        # It keeps to loopback and to its folder.
        (server,) = config["apps"]["http"]["servers"].values()
        server |= {
            "listen": [self.url.removeprefix("https://")],
            "automatic_https": {"disable_redirects": True},
        }
        config["apps"]["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
        config |= {"admin": {"disabled": True}, "storage": {"module": "file_system", "root": str(folder)}}
        (folder / "caddy.json").write_text(json.dumps(config))

    def client(self, token=None):
        root = self.log.parent / "pki/authorities/local/root.crt"
        return Client(self.url, token, verify=ssl.create_default_context(cafile=root))

    def is_ready(self):
        with suppress(OSError, httpx.TransportError):
            return self.client().get("/healthz").is_success
        return False


class Cluster:
    def __init__(self, stack, folder, program, postgres, *, seeded=True, **variables):
        """`variables` are further lines of deploy/.env."""
        self.postgres = postgres
        self.bucket = stack.enter_context(Bucket(folder / "bucket", program))
        variables |= {
            "FACEBENCH_PUBLIC_URL": f"https://127.0.0.1:{free_port()}",
            "FACEBENCH_SECRET_KEY": os.urandom(32).hex(),
            "FACEBENCH_STORAGE_URL": self.bucket.url,
            "POSTGRES_PASSWORD": "secret",
        }
        services = json.loads(compose_config(folder, program, **variables).stdout)["services"]
        self.redis = Redis(folder / "redis", program)
        self.redis.command += services["redis"]["command"][1:]
        settings = {
            name.removeprefix("FACEBENCH_"): value
            for name, value in services["web"]["environment"].items()
            if name.startswith("FACEBENCH_")
        }
        settings |= {"DATABASE_URL": postgres.new_database(), "BROKER_URL": self.redis.url}
        arguments = [word.replace("0.0.0.0", "127.0.0.1") for word in services["web"]["command"][1:]]
        self.web = Site(folder / "web", *arguments, **settings)
        self.contest = Contest(self.web, "large") if seeded else None
        self.worker, self.beat = (
            stack.enter_context(
                Worker(folder / name, self.web, *services[name]["command"][1:], HOME=folder / name / "home")
            )
            for name in ("worker", "beat")
        )
        stack.enter_context(self.web)
        self.proxy = stack.enter_context(Proxy(folder / "proxy", program, services["proxy"], self.web))
        # The last, so that everything else starts with the broker down.
        stack.enter_context(self.redis)
