"""Ultralytics, imported so that it downloads nothing and reports to nobody. Only for the child process."""

import shutil
from pathlib import Path

import matplotlib
import ultralytics.utils.downloads
from ultralytics import YOLO as YOLO
from ultralytics.cfg import get_cfg as get_cfg
from ultralytics.cfg import smart_value as smart_value
from ultralytics.utils import LOGGER as LOGGER
from ultralytics.utils import SETTINGS, USER_CONFIG_DIR
from ultralytics.utils.torch_utils import select_device as select_device

PRETRAINED_NAMES: frozenset[str] = frozenset(ultralytics.utils.downloads.GITHUB_ASSETS_NAMES)
REPORTING_SETTINGS = {"sync", "clearml", "comet", "dvc", "mlflow", "raytune", "wandb"}


def _refuse_download(file: str | Path, *_: object, **__: object) -> str:
    if not Path(file).exists():
        raise ConnectionError(f"{file} does not exist")  # on a GPU, the AMP check takes this for being offline
    return str(file)


def _supply_fonts() -> None:
    """Without these two, every check of a dataset downloads a font."""
    for font in (USER_CONFIG_DIR / "Arial.ttf", USER_CONFIG_DIR / "Arial.Unicode.ttf"):
        if not font.exists():
            shutil.copyfile(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), font)


ultralytics.utils.downloads.attempt_download_asset = _refuse_download
SETTINGS.update(dict.fromkeys(SETTINGS.keys() & REPORTING_SETTINGS, False))
_supply_fonts()
