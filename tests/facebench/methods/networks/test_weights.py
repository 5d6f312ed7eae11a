import json
import os
import zlib

import numpy as np
import polars as pl
import pytest

from facebench import Rejected
from facebench.methods.networks.settings import Settings

pytestmark = pytest.mark.slow


@pytest.fixture
def started():
    from facebench.methods.networks.weights import starting_network

    return lambda name, **settings: starting_network(name, Settings(**settings))


@pytest.mark.parametrize(
    ("name", "sums"),
    [
        # Of each quarter of the features that torchvision 0.29's own models give for these weights.
        ("alexnet", [4104.171, 4083.602, 3958.912, 4103.709]),
        ("resnet18", [361.3109, 248.1526, 290.6459, 289.4047]),
        ("resnext50", [2854.817, 2850.098, 2819.584, 3011.407]),
    ],
)
def test_network_computes_what_torchvisions_does(torch, name, sums):
    from facebench.methods.networks.architectures import ARCHITECTURES

    network = ARCHITECTURES[name]().eval()
    for key, tensor in network.state_dict().items():
        values = np.random.RandomState(zlib.crc32(key.encode())).uniform(-1, 1, tensor.shape)
        values = values * (6 / tensor[0].numel()) ** 0.5 if tensor.ndim > 1 else 0.5 + values / 4
        tensor.copy_(torch.as_tensor(values))
    image = torch.tensor(np.random.RandomState(0).normal(size=(1, 3, 96, 96)), dtype=torch.float32)
    with torch.no_grad():
        assert network(image).reshape(4, -1).sum(1).tolist() == pytest.approx(sums, rel=1e-4)


def test_weights_load_as_people_save_them(torch, started, tmp_path):
    from safetensors.torch import save_file

    own = {key: each + 1 for key, each in started("resnet18", random_weights=True).state_dict().items()}
    own = {key: each for key, each in own.items() if "batches" not in key}
    whole, path = own | {"fc.weight": torch.zeros(7, 512), "fc.bias": torch.zeros(7)}, tmp_path / "weights"
    for write in (
        lambda: save_file(whole, path),
        lambda: torch.save(whole, path),
        lambda: torch.save(whole, path, _use_new_zipfile_serialization=False),
        lambda: torch.save({"epoch": 3, "state_dict": {f"module.{key}": whole[key] for key in whole}}, path),
    ):
        write()
        loaded = started("resnet18", weights=path).state_dict()
        assert all(torch.equal(loaded[key], own[key]) for key in own)
    with pytest.raises(Rejected, match="not the weights of resnext50"):
        started("resnext50", weights=path)


def test_file_that_holds_no_weights_is_refused_and_never_run(torch, started, tmp_path):
    class Program:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    path = tmp_path / "weights.pth"
    torch.save(Program(), path)
    for content in (path.read_bytes(), path.read_bytes()[:99], b"", b"<html>", b"\xff" * 8 + b"{}"):
        path.write_bytes(content)
        with pytest.raises(Rejected, match="no file of weights"):
            started("resnet18", weights=path)
    assert not (tmp_path / "ran").exists()


def test_alexnet_says_that_its_weights_are_random(started):
    lines = []
    started("alexnet", say=lines.append)
    assert "random weights" in lines[0]


def test_hubs_resnet_tells_real_faces_apart_better_than_a_random_one(run, orl, tmp_path):
    rows = [
        (f"{path.parent.name}/{path.name}", path.parent.name, "train" if int(path.stem) <= 2 else "test")
        for path in sorted(orl.glob("s*/[1-5].*"))
    ]
    truth, out = tmp_path / "truth.csv", tmp_path / "out.csv"
    pl.DataFrame(rows, ["id", "label", "role"], orient="row").write_csv(truth)
    source, accuracies = ("table", truth, "--task", "classification"), []
    for weights in ([], ["--random-weights"]):
        options = "--images", orl, "--frozen", "--size", 96, *weights, "--out", out
        run("baseline", "resnet18", *source, *options)
        accuracies.append(json.loads(run("score", *source, out, "--json"))["metrics"]["accuracy"]["value"])
    assert accuracies[0] > max(0.8, accuracies[1])
