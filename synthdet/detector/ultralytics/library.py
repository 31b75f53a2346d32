"""Ultralytics, imported so that it downloads nothing and reports to nobody. Only for the child process."""

import shutil
from pathlib import Path

import matplotlib
import ultralytics.utils.checks

from synthdet.core.errors import SynthdetError

OLDEST_VERSION = "8.4.190"  # as in pyproject.toml; some earlier ones write over the user's ./runs/detect/train
REPORTING_SETTINGS = {"sync", "clearml", "comet", "dvc", "mlflow", "raytune", "wandb"}


def _check_version() -> None:
    if not ultralytics.utils.checks.check_version(ultralytics.__version__, f">={OLDEST_VERSION}"):
        raise SynthdetError(
            f"synthdet needs Ultralytics {OLDEST_VERSION} or later, and {ultralytics.__version__} is installed. "
            'Upgrade it with:\n  pip install --upgrade "ultralytics<8.5"'
        )


def _refuse_download(file: str | Path, *_: object, **__: object) -> str:
    if not Path(file).exists():
        raise ConnectionError(f"{file} does not exist")  # on a GPU, the AMP check takes this for being offline
    return str(file)


def _supply_fonts(folder: Path) -> None:
    """Without these two, every check of a dataset downloads a font."""
    for font in (folder / "Arial.ttf", folder / "Arial.Unicode.ttf"):
        if not font.exists():
            shutil.copyfile(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), font)


_check_version()
ultralytics.utils.downloads.attempt_download_asset = _refuse_download
ultralytics.settings.update(dict.fromkeys(ultralytics.settings.keys() & REPORTING_SETTINGS, False))
_supply_fonts(ultralytics.utils.USER_CONFIG_DIR)

YOLO, RTDETR = ultralytics.YOLO, ultralytics.RTDETR
PRETRAINED_NAMES: frozenset[str] = frozenset(ultralytics.utils.downloads.GITHUB_ASSETS_NAMES)
get_cfg, smart_value = ultralytics.cfg.get_cfg, ultralytics.cfg.smart_value
select_device = ultralytics.utils.torch_utils.select_device
