"""The reference methods by name. Listing them loads none."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from facebench.methods.networks.settings import NETWORKS, Settings

if TYPE_CHECKING:
    from facebench.methods.method import Method

# Each as `module:attribute`.
SHALLOW = {
    "mean": "means:MEAN",
    "subset-mean": "means:SUBSET_MEAN",
    "ratios-lr": "ratios:LR",
    "ratios-gr": "ratios:GR",
    "ratios-svr": "ratios:SVR",
    "shape-svr": "shape:SVR",
    "gabor-keypoints-gr": "gabor:KEYPOINTS_GR",
    "gabor-keypoints-svr": "gabor:KEYPOINTS_SVR",
    "gabor-grid-gr": "gabor:GRID_GR",
    "gabor-grid-svr": "gabor:GRID_SVR",
    "eigenfaces": "eigenfaces:EIGENFACES",
    "pointfive-bayes": "pointfive:BAYES",
}
METHODS = (*SHALLOW, *NETWORKS)


def load_method(name: str, settings: Settings | None = None) -> "Method":
    """Only a network has settings."""
    if name in NETWORKS:
        from facebench.methods.networks.method import network_method

        return network_method(name, settings or Settings())
    method: Method = resolve_name(f"facebench.methods.{SHALLOW[name]}")
    return method
