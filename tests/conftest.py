from pathlib import Path

import matplotlib
import pytest
from helpers import COLOURS, SMALL, drawn, save
from hypothesis import HealthCheck, Phase, settings

import synthdet

settings.register_profile(
    "quick",
    max_examples=30,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],  # shrinking a failure takes minutes when each case draws images
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))  # where splits are recorded
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def sprites(tmp_path_factory):
    """Three shapes, each alone in its colour channel, so that pixels tell who drew them."""
    folder = tmp_path_factory.mktemp("sprites")
    save(drawn("ellipse", (10, 20, 89, 79), COLOURS["red"]), folder / "red.png")
    save(drawn("polygon", [(5, 5), (95, 20), (30, 90)], COLOURS["green"]), folder / "green.png")
    save(drawn("rectangle", (30, 10, 69, 89), COLOURS["blue"]), folder / "blue.png")
    return folder


@pytest.fixture
def dataset(sprites, tmp_path):
    return synthdet.generate(sprites, tmp_path / "output", count=40, **SMALL).folder


@pytest.fixture(scope="session")
def every_effect():
    keys = synthdet.Recipe().model_dump()
    always = {group: dict.fromkeys(keys[group], 1) for group in ("appearance", "camera")}
    return synthdet.load_recipe("photo", settings=always | {"negatives": {"occluders": 0.5, "badges": 0.5}})


@pytest.fixture(scope="session")
def fonts():
    """Three that come with matplotlib, so that no test depends on what is installed."""
    folder = Path(matplotlib.get_data_path(), "fonts/ttf")
    return [folder / f"DejaVu{name}.ttf" for name in ("Sans", "SansMono-Bold", "Serif")]
