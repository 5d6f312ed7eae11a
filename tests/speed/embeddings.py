"""Embeddings, on synthetic vectors. A tenth of IJB-C's pairs in `--pairs` gives a tenth of each row."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec

import numpy as np
import polars as pl

import facebench
from tests.servers import FACEBENCH, Redis, Site, Worker, find_program
from tests.speed.inputs import IJBC_PAIRS
from tests.speed.programs.embedding_peers import grid_accuracy
from tests.speed.rows import at_most, faster, megabytes, require_same, unmeasured, values_of
from tests.speed.timing import call, in_turns, process, program, self_timed, timed

# The peers round to float32, which moves a few pairs across a threshold.
FLOAT32 = 1e-3


def rows(inputs):
    share = inputs.pairs / IJBC_PAIRS
    for work in training_loop, ijb, lfw_all_pairs, many_pairs, two_workers, large_gallery:
        (folder := inputs.folder / work.__name__).mkdir()
        yield from work(folder, np.random.default_rng(inputs.seed), share, inputs)
        (folder / "embeddings.npy").unlink(missing_ok=True)


def vectors(random, subjects, width, noise):
    matrix = random.standard_normal((len(subjects), width), np.float32) * np.float32(noise)
    matrix += random.standard_normal((subjects.max() + 1, width), np.float32)[subjects]
    return matrix


def write_list(folder, random, subjects, width, noise, **columns):
    np.save(folder / "embeddings.npy", vectors(random, subjects, width, noise))
    np.save(folder / "subjects.npy", subjects)
    images = pl.format("s{}/{}.jpg", "subject", pl.int_range(pl.len()))
    pl.DataFrame({"subject": subjects, **columns}).with_columns(image=images).write_csv(folder / "list.csv")


def training_loop(folder, random, share, inputs):
    lfw = facebench.load(*inputs.lfw.source)
    same = lfw.spec.truth.table["label"].to_numpy()
    subjects = np.arange(2 * len(same))
    subjects[1::2] -= same
    matrix = vectors(random, subjects, 512, 2)
    score, grids = partial(lfw.score_embeddings, matrix), partial(grid_accuracy, matrix, same)
    ours, theirs = in_turns(partial(call, score, 5), partial(timed, grids), rounds=7)
    require_same(ours.result.scalars(), {"accuracy": theirs.result}, tolerance=5e-3)
    yield faster("LFW from 12,000 x 512 in memory, with intervals", ours.seconds, "grids", theirs.seconds, 50)


def ijb(folder, random, share, inputs):
    enrolled, probes, images = int(3531 * share**0.5), int(19_593 * share**0.5), int(469_375 * share)
    owners = np.append(np.arange(enrolled), random.integers(enrolled, size=probes))
    template = np.sort(
        np.append(np.arange(len(owners)), random.integers(len(owners), size=images - len(owners)))
    )
    np.save(folder / "embeddings.npy", vectors(random, owners[template], 512, 8))
    genuine = np.stack([owners[enrolled:], enrolled + np.arange(probes)])
    cells = np.sort(random.choice(enrolled * probes, inputs.pairs - probes, replace=False))
    a, b = np.append(genuine, np.stack([cells // probes, enrolled + cells % probes]), axis=1)
    names = pl.Series(np.arange(images) + 1).cast(pl.String) + ".jpg"
    lists = {
        "face_tid_mid": [names, template + 1, template * 8 + random.integers(8, size=images)],
        "name_5pts_score": [
            names,
            *(100 * random.random((10, images))).round(3),
            random.random(images).round(3),
        ],
        "template_pair_label": [a + 1, b + 1, (owners[a] == owners[b]).astype(np.int8)],
    }
    (folder / "meta").mkdir()
    for name, columns in lists.items():
        table = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
        table.write_csv(folder / f"meta/ijbc_{name}.txt", separator=" ", include_header=False)
    templates = pl.DataFrame({"TEMPLATE_ID": np.arange(len(owners)) + 1, "SUBJECT_ID": owners})
    parts = templates[: enrolled // 2], templates[enrolled // 2 : enrolled], templates[enrolled:]
    for name, part in zip(("gallery_G1", "gallery_G2", "probe_mixed"), parts, strict=True):
        part.write_csv(folder / f"meta/ijbc_1N_{name}.csv")
    ours, theirs = _score("ijb", folder / "meta", folder), program("embedding_peers", "ijb", folder)
    require_same(values_of(ours.printed), theirs.printed, FLOAT32)
    work = f"IJB's form, {images:,} x 512 and {len(a):,} pairs, whole process"
    yield faster(work, ours.seconds, "script", theirs.seconds, 10)
    yield at_most("The same, peak memory", ours.megabytes, "script", theirs.megabytes, 0.5, megabytes)


def _score(kind, path, folder):
    return process(
        FACEBENCH, "score", kind, path, folder / "embeddings.npy", "--embeddings", "--json", repeats=3
    )


def lfw_all_pairs(folder, random, share, inputs):
    """As in LFW, most subjects have one image, and one has hundreds."""
    sizes = np.maximum(530 * share**0.5 / np.arange(1, 13_233) ** 0.8, 1).astype(int)
    subjects = np.repeat(np.arange(len(sizes)), sizes)[: int(13_233 * share**0.5)]
    write_list(folder, random, subjects, 128, 1.2)
    ours, theirs = (
        _score("image-list", folder / "list.csv", folder),
        program("embedding_peers", "whole_matrix", folder),
    )
    require_same(values_of(ours.printed), theirs.printed, FLOAT32)
    work = f"All pairs of {len(subjects):,} x 128, whole process"
    yield faster(work, ours.seconds, "whole matrix", theirs.seconds, 20)
    yield at_most("The same, peak memory", ours.megabytes, "the goal", 500, 1, megabytes)


def many_pairs(folder, random, share, inputs):
    images = int(100_000 * share**0.5)
    write_list(folder, random, random.integers(images // 6, size=images), 512, 2)
    ours = self_timed("embedding_work", "score", folder, "all-pairs")
    bare = self_timed("embedding_peers", "products", folder)
    yield at_most(
        f"All pairs of {images:,} x 512, with intervals", ours.seconds, "bare products", bare.seconds, 1.3
    )
    yield at_most("The same, peak memory", ours.megabytes, "the goal", 1000, 1, megabytes)

    single = os.environ | dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
    )
    step = partial(program, "embedding_work", env=single)

    def shared(workers):
        step("plan", folder)
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(lambda worker: step("tiles", folder, worker, workers), range(workers)))
        return step("merge", folder).printed

    two, one = timed(partial(shared, 2)), timed(partial(shared, 1))
    assert two.result == one.result == ours.result
    yield faster("Its tiles as files, by two single-threaded processes", two.seconds, "one", one.seconds, 1.7)


def two_workers(folder, random, share, inputs):
    """Through a server, from the upload to the result. A lower cap on time makes smaller tile jobs."""
    count = int(100_000 * share**0.5)
    work = f"All pairs of {count:,} x 512 on a server, by two single-threaded Celery workers"
    if not find_program("redis-server"):
        yield unmeasured(work, "redis-server is not installed")
        return
    write_list(folder, random, np.arange(count) // 5, 512, 1.5)
    redis, file = Redis(folder / "redis", find_program), folder / "embeddings.npy"
    single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
    site = Site(folder / "site", "--no-worker", JOB_SECONDS=120, BROKER_URL=redis.url)
    site.env |= single
    site.run("import", "image-list", folder / "list.csv", "--slug", "many", "--open")
    client = facebench.Client(site.url, site.add_user("speed")["token"])

    def by(workers):
        with ExitStack() as running:
            for number in range(workers):
                parts = ("--only", "large") if number else ("--processes", 1)
                running.enter_context(Worker(folder / f"worker-{number}", site, *parts))
            # Waits for the workers to start.
            client.check_embeddings("many", file)
            return timed(partial(client.submit_embeddings, "many", file, name="Many"))

    with redis, site:
        two, one = by(2), by(1)
    assert two.result["all-pairs"].metrics == one.result["all-pairs"].metrics
    yield faster(work, two.seconds, "one", one.seconds, 1.7)


def large_gallery(folder, random, share, inputs):
    enrolled, probes = int(1_000_000 * share), 10_000
    subjects = np.append(np.arange(enrolled), random.integers(enrolled, size=probes))
    write_list(folder, random, subjects, 128, 1, role=["gallery"] * enrolled + ["probe"] * probes)
    work = f"{probes:,} probes in a gallery of {enrolled:,} x 128"
    if not find_spec("faiss"):
        yield unmeasured(work, "faiss-cpu is not installed")
        return
    ours = self_timed("embedding_work", "score", folder, "identification")
    theirs = self_timed("embedding_peers", "faiss_search", folder)
    assert np.not_equal(ours.result, theirs.result).mean() <= FLOAT32
    yield at_most(work, ours.seconds, "faiss's `IndexFlatIP`", theirs.seconds, 1)
