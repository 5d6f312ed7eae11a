"""The weights that a network starts from: a user's file, the model hub's, or random ones."""

from pathlib import Path

import torch
from safetensors.torch import load as load_safetensors
from torch import Tensor, nn

from facebench.methods.networks.architectures import ARCHITECTURES, Backbone, Block
from facebench.methods.networks.settings import NETWORKS, Settings
from facebench.tables.problems import Problem, Rejected, listed


def starting_network(name: str, settings: Settings) -> Backbone:
    torch.manual_seed(0)
    backbone, repository = ARCHITECTURES[name](), NETWORKS[name].repository
    if settings.weights:
        _load(backbone, name, settings.weights)
    elif repository and not settings.random_weights:
        _load(backbone, name, _downloaded(repository))
    else:
        _randomise(backbone)
        if not settings.random_weights:
            settings.say(
                f"{name} starts from random weights. For ImageNet's, name their file with --weights."
            )
    return backbone


def _randomise(backbone: Backbone) -> None:
    for layer in backbone.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        if isinstance(layer, Block):
            # A block that starts as its shortcut learns sooner (Goyal and others, 2017).
            nn.init.zeros_(getattr(layer, f"bn{layer.depth}").weight)


def _downloaded(repository: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, "model.safetensors"))
    except OSError as error:
        cause = f"The model hub did not give {repository} ({type(error).__name__})."
        way_out = "Check the connection, or name a file of its weights with --weights."
        raise Rejected(Problem(f"{cause} {way_out}")) from error


def _load(backbone: Backbone, name: str, path: Path) -> None:
    found = {key: tensor for key, tensor in _tensors(path).items() if not key.startswith(backbone.head)}
    # Older files lack these counters, which nothing reads.
    found |= {key: count for key, count in backbone.state_dict().items() if key.endswith("batches_tracked")}
    ours, theirs = ({key: each.shape for key, each in one.items()} for one in (backbone.state_dict(), found))
    if odd := [key for key in ours | theirs if ours.get(key) != theirs.get(key)]:
        cause = f"These are not the weights of {name}, as torchvision and timm save them."
        raise Rejected(Problem(f"{cause} They differ in {listed(odd)}.", file=str(path)))
    backbone.load_state_dict(found)


def _tensors(path: Path) -> dict[str, Tensor]:
    try:
        with path.open("rb") as file:
            # A safetensors file begins with a length of eight bytes, and then JSON.
            is_safetensors = file.read(9).endswith(b"{")
            file.seek(0)
            saved = (
                load_safetensors(file.read())
                if is_safetensors
                else torch.load(file, "cpu", weights_only=True)
            )
        saved = saved.get("state_dict") or saved.get("model") or saved
        return {
            key.removeprefix("module.").removeprefix("_orig_mod."): tensor
            for key, tensor in saved.items()
            if isinstance(tensor, Tensor)
        }
    # An unpickler raises whatever the damaged bytes lead it to.
    except Exception as error:
        cause = "This is no file of weights, or it is damaged."
        way_out = "Give a .safetensors file, or a state dict that torch.save wrote."
        raise Rejected(Problem(f"{cause} {way_out}", file=str(path))) from error
