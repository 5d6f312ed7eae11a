import pytest

from tests.servers import Site, free_port

NOWHERE = f"127.0.0.1:{free_port()}"


def refusal(site, *arguments):
    done = site.run(*arguments or ("serve", "--port", site.port), check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "hunter2" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HOME", "/dev/null/home"),
        ("UPLOAD_RATE", "0/fortnight"),
        ("JOB_SECONDS", "ten"),
        ("SIGNUP", "no"),
        ("PUBLIC_URL", "bench.example.org"),
        ("PUBLIC_URL", "https://example.org/bench"),
        ("BROKER_URL", f"amqp://user:hunter2@{NOWHERE}"),
        ("EMAIL_URL", f"smtp://user:hunter2/x@{NOWHERE}"),
        ("DATABASE_URL", f"mysql://user:hunter2@{NOWHERE}/name"),
        ("DATABASE_URL", f"postgres://user:hunter2@{NOWHERE}/name"),
        ("STORAGE_URL", f"s3://key:hunter2@{NOWHERE}/bucket"),
        ("STORAGE_URL", f"s3://key:hunter2@bucket?endpoint=http://{NOWHERE}"),
    ],
    # The port differs between pytest's processes, which must all collect the same names.
    ids=lambda text: text.replace(NOWHERE, "nowhere"),
)
def test_wrong_setting_is_named_in_one_line(tmp_path, name, value):
    assert f"FACEBENCH_{name}" in refusal(Site(tmp_path, **{name: value}))


def test_bucket_out_of_reach_is_named_in_one_line(tmp_path):
    site = Site(
        tmp_path, SECRET_KEY="shared", STORAGE_URL=f"s3://key:hunter2@bucket?endpoint=http://{NOWHERE}"
    )
    assert "Cannot use the file storage: Could not connect" in refusal(site)


def test_files_of_another_format_or_database_are_refused(seeded):
    site = seeded()
    assert (site.home / "files/format").read_text() == "1"
    (site.home / "files/format").write_text("2")
    assert "have format 2" in refusal(site)
    (site.home / "files").rename(site.home / "unmounted")
    assert "not in this storage" in refusal(site)


def test_public_url_alone_makes_the_deployment_check_clean(tmp_path):
    check = ("manage", "check", "--deploy", "--fail-level", "WARNING")
    assert "no issues" in Site(tmp_path, PUBLIC_URL="https://bench.example.org").run(*check).stdout
    assert "SESSION_COOKIE_SECURE" in Site(tmp_path).run(*check, check=False).stderr
