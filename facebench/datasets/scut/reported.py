"""The values of the dataset's paper, by protocol."""

from facebench.datasets.spec import Reported

PAPER = "Liang, Lin, Jin, Xie and Li, 2018 (arXiv:1801.06345)"
OTHER_FOLDS = "The paper's ten folds were not published, so they differ from this protocol's."
MAE_SLIP = "The paper prints this mean MAE, but its five folds average 0.2427."
PC_SLIP = "This PC is out of line with the row's RMSE and with every other row, and may be a misprint."
LR, GR, SVR = (f"18 ratios, {model} regression" for model in ("linear", "Gaussian", "support-vector"))


def _row(table: str, name: str, pc: float, mae: float, rmse: float, slip: str = "") -> Reported:
    note = f"{slip} {OTHER_FOLDS}".strip() if table in ("IV", "V", "VI") else slip
    return Reported(name, f"{PAPER}, Table {table}", {"pc": pc, "mae": mae, "rmse": rmse}, note)


REPORTED = {
    "cv5": (
        _row("VII", "AlexNet", 0.8634, 0.2651, 0.3481),
        _row("VII", "ResNet-18", 0.8900, 0.2419, 0.3166, MAE_SLIP),
        _row("VII", "ResNeXt-50", 0.8997, 0.2291, 0.3017),
    ),
    "split-60-40": (
        _row("VIII", "AlexNet", 0.8298, 0.2938, 0.3819),
        _row("VIII", "ResNet-18", 0.8513, 0.2818, 0.3703),
        _row("VIII", "ResNeXt-50", 0.8777, 0.2518, 0.3325),
    ),
    "cv10": (
        _row("V", LR, 0.5948, 0.4289, 0.5531),
        _row("V", GR, 0.6738, 0.3914, 0.5085),
        _row("V", SVR, 0.6668, 0.3898, 0.5132),
        _row("VI", "Gabor at 86 keypoints, Gaussian regression", 0.7472, 0.3554, 0.4599),
        _row("VI", "Gabor at 86 keypoints, support-vector regression", 0.6691, 0.3891, 0.5065),
        _row("VI", "Gabor at 64 grid points, Gaussian regression", 0.6764, 0.4014, 0.5177),
        _row("VI", "Gabor at 64 grid points, support-vector regression", 0.8065, 0.3976, 0.5126, PC_SLIP),
    ),
    "cv10-af": (
        _row("IV", LR, 0.6771, 0.4020, 0.5246),
        _row("IV", GR, 0.7057, 0.3870, 0.5057),
        _row("IV", SVR, 0.7008, 0.3876, 0.5089),
    ),
    "cv10-am": (
        _row("IV", LR, 0.6348, 0.3894, 0.5085),
        _row("IV", GR, 0.6923, 0.3572, 0.4752),
        _row("IV", SVR, 0.6816, 0.3560, 0.4823),
    ),
    "cv10-cf": (
        _row("IV", LR, 0.6809, 0.3986, 0.5239),
        _row("IV", GR, 0.7263, 0.3862, 0.4908),
        _row("IV", SVR, 0.7093, 0.4001, 0.5087),
    ),
    "cv10-cm": (
        _row("IV", LR, 0.6063, 0.3871, 0.4899),
        _row("IV", GR, 0.6300, 0.3689, 0.4784),
        _row("IV", SVR, 0.6397, 0.3617, 0.4739),
    ),
}
