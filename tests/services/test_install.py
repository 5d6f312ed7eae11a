import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.servers import Site

ROOT = Path(__file__).parents[2]


def test_wheel_serves_its_pages_and_styles_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    install = ["--python", python, "install", "--quiet", "--no-deps", "--no-index", *tmp_path.glob("*.whl")]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    # The dependencies are borrowed. A folder named this way brings no .pth file, and so not the checkout.
    (libraries,) = tmp_path.glob("env/lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output(
        [python, "-P", "-c", "import benchmark; print(benchmark.__file__)"], text=True
    )
    assert where.startswith(str(libraries))

    with Site(tmp_path / "site", executable=python.with_name("facebench")) as site:
        browser = site.client()
        for page in ("/", "/account/login/", "/api/docs/"):
            files = re.findall(r'"(/static/[^"]+)"', browser.get(page).raise_for_status().text)
            assert files
            assert {browser.get(file).status_code for file in files} == {200}
        assert browser.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
        assert "URLconf" not in browser.get("/nothing/").text
    for secret in ("secret-key", "facebench.sqlite3"):
        assert (site.home / secret).stat().st_mode & 0o077 == 0
