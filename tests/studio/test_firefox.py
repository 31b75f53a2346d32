"""The main path in Firefox, as its makers' own driver works it."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import SMALL
from studio.browsing import photo, sprite_sizes

FIREFOX = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)
PATIENCE = 120  # seconds
CONTROL = "\ue009"  # WebDriver's code for the key


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        pytest.skip("needs Firefox")
    driver = pytest.importorskip("marionette_driver.marionette")
    program = str(Path(FIREFOX).resolve())  # the driver reads the files beside it
    browser = driver.Marionette(bin=program, headless=True, port=0, workspace=str(tmp_path), startup_timeout=PATIENCE)
    try:
        browser.start_session({"strictFileInteractability": False})
        browser.timeout.implicit = PATIENCE
        yield browser
    finally:
        browser.cleanup()


def test_from_an_empty_folder_to_a_dataset_with_a_restart_on_the_way(studio, firefox):
    def find(selector):
        """It waits until there is such an element."""
        return firefox.find_element("css selector", selector)

    def click_photo(right_of_middle):
        canvas, mouse = find("#photo"), firefox.actions.sequence("pointer", "mouse")
        mouse.pointer_move(round(right_of_middle / 320 * canvas.rect["width"]), 0, origin=canvas).click().perform()

    firefox.navigate(studio("mine", **SMALL, per_class=2).address)
    find("#sprites-view.empty:not([hidden])")
    find("#files").send_keys(str(photo("one.png").resolve()))
    find("#photo[aria-busy=false]")
    find("#class-name").send_keys("mgu")
    click_photo(0)
    click_photo(60)
    firefox.actions.sequence("key", "keyboard").key_down(CONTROL).send_keys("z").key_up(CONTROL).perform()

    studio.close()
    find("#gone:not([hidden])")
    studio("mine")
    find("#gone[hidden]")
    find("#save-sprite:enabled").click()
    find("[aria-label='Rename mgu']").click()
    find("#new-class").clear()
    find("#new-class").send_keys("mug")
    find("#confirm-class").click()
    find("[aria-label='Rename mug']")
    assert sprite_sizes() == {"mug/one.png": (80, 80)}

    find("#recipe-link").click()
    assert find("#generated[aria-busy=false] .box span").text == "mug"
    find("#generate:enabled").click()
    firefox.navigate(find("#report:not([hidden])").get_property("href"))
    assert "mug" in find("#balance").text
    entries = json.loads(Path("output/createml/annotations.json").read_text())
    assert [{each["label"] for each in entry["annotations"]} for entry in entries] == [{"mug"}, {"mug"}]
