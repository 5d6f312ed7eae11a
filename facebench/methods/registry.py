"""The reference methods by name, each as `module:attribute`. Listing them loads none."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facebench.methods.method import Method

METHODS = {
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


def load_method(name: str) -> "Method":
    method: Method = resolve_name(f"facebench.methods.{METHODS[name]}")
    return method
