"""The page, in headless Chromium."""

import base64
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, box, cli, createml, drawn, save, tree
from PIL import Image
from playwright.sync_api import expect
from studio.browsing import asks_on_leaving, drop, enter, on_photo, open_photos, photo, save_sprite, settle

import synthdet
from synthdet.recipe.layers import flattened

HOSTILE = "<img src=x onerror=alert(1)>"


def test_from_an_empty_folder_and_two_photos_to_a_dataset(studio, page):
    page.goto(studio("mine", **SMALL, per_class=3).address)
    expect(page.get_by_role("heading", name="Start with a photo")).to_be_visible()
    Path("notes.txt").write_text("no picture")
    page.set_input_files("#files", ["notes.txt", photo("one.png"), photo("two.png")])
    expect(page.locator("#upload-error")).to_contain_text("notes.txt: not a picture")

    page.wait_for_selector("#photo[aria-busy=false]")
    page.mouse.click(*on_photo(page, 160, 120))
    page.mouse.click(*on_photo(page, 220, 120))
    save_sprite(page, "mug")
    assert Image.open("mine/mug/one.png").size == (120, 80)

    page.get_by_role("button", name="Next photo").click()
    expect(page.locator("#photo-name")).to_have_text("two.png")
    expect(page.locator("#photo")).to_be_focused()
    page.mouse.move(*on_photo(page, 100, 60))
    page.mouse.down()
    page.mouse.move(*on_photo(page, 260, 180))
    page.mouse.up()
    page.mouse.click(*on_photo(page, 220, 120), button="right")
    page.reload()  # which keeps the photo and the clicks
    save_sprite(page, HOSTILE)
    assert [Image.open(file).size for file in Path("mine").glob("*/two.png")] == [(80, 80)]

    page.get_by_role("link", name="Recipe", exact=True).click()
    expect(page.locator("#generated .box", has_text=HOSTILE).first).to_be_visible()
    page.get_by_label("Folder").select_text()
    page.keyboard.type("my data\n")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open the report").click()
    expect(opened.value.locator("#balance")).to_contain_text(HOSTILE)
    expect(page.locator("#job")).to_contain_text(HOSTILE)
    assert page.locator('img[src="x"]').count() == 0
    entries = json.loads(Path("my data/createml/annotations.json").read_text())
    assert len(entries) == 6
    assert {each["label"] for entry in entries for each in entry["annotations"]} == {"mug", HOSTILE}


def test_the_command_and_the_saved_recipe_make_the_images_that_were_shown(studio, page, sprites):
    page.goto(studio(shutil.copytree(sprites, "my sprites"), config="photo", size="128x96", count=4).address)
    settle(page)
    track = page.get_by_label("Object size, most").bounding_box()
    for share, action in ((0.3, page.mouse.down), (0.5, page.mouse.up)):  # drag the upper end
        page.mouse.move(track["x"] + share * track["width"], track["y"] + track["height"] / 2)
        action()
    enter(page, "pose.perspective", "50")
    enter(page, "class_rotations", "{red: -10:90}")
    page.get_by_role("button", name="Shuffle").click()
    settle(page)

    shown, boxes = [], [tile.locator(".box").all_inner_texts() for tile in page.locator("#generated .tile").all()]
    page.locator("#generated .tile").first.click()
    for _ in range(4):
        source = page.locator("#large-view [aria-busy=false] img").get_attribute("src")
        shown.append(base64.b64decode(source.partition(",")[2]))
        page.keyboard.press("ArrowRight")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Save recipe").click()
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("--config recipe.yaml")

    command = page.inner_text("#command")
    assert "--object-size 0.1:0.5" in command
    cli(*shlex.split(command)[1:], "--out", "typed")
    synthdet.generate(config="recipe.yaml", out="saved")
    for folder in ("typed", "saved"):
        assert [file.read_bytes() for file in sorted(Path(folder).glob("createml/*.jpg"))] == shown
        entries = json.loads(Path(folder, "createml/annotations.json").read_text())
        assert [[each["label"] for each in entry["annotations"]] for entry in entries] == boxes


def test_a_bad_value_gets_the_command_lines_message_and_survives_a_reload(studio, page, sprites):
    page.goto(studio(sprites, **SMALL, count=2).address)
    enter(page, "rotation", "40")
    field = enter(page, "object_size", "0.5:0.2")
    said = cli("generate", "--object-size", "0.5:0.2", status=2).replace("Error: object_size", "Object size")
    for _ in range(2):
        expect(page.locator("#problem-object_size")).to_have_text(said)
        expect(field).to_have_attribute("aria-invalid", "true")
        expect(page.get_by_role("button", name="Generate")).to_be_disabled()
        expect(page.locator("#key-objects")).to_have_value("1:4")
        expect(page.locator("#key-quality")).to_have_value("90")
        page.reload()
    page.get_by_role("button", name="Reset Object size").click()
    expect(page.locator("#command")).to_contain_text("--rotation 40")
    expect(field).to_have_value("0.1:0.3")

    enter(page, "layout.scatter", "0")  # which only a check of the whole group refuses
    expect(page.locator('[id="problem-layout.scatter"]')).to_contain_text("a weight above 0")


def test_every_key_has_a_field_and_a_drag_queues_nothing(studio, page, sprites):
    page.goto(studio(sprites, **SMALL).address)
    settle(page)
    ids = page.locator('[id^="key-"]').evaluate_all("fields => fields.map((field) => field.id.slice(4))")
    assert sorted(ids) == sorted(flattened(synthdet.Recipe()).keys() - {"sprites"})

    asked = []
    page.on("request", lambda request: "/previews" in request.url and asked.append(request.method))
    drag = """slider => { for (let degrees = 1; degrees <= 90; degrees++) {
        slider.value = degrees;
        slider.dispatchEvent(new Event("input", {bubbles: true}));
    }}"""
    page.get_by_label("Rotation, slider").evaluate(drag)
    settle(page)
    assert asked == ["POST", "GET", "POST", *["GET"] * 12]  # the first value's first image, and the last value's twelve
    expect(page.locator("#command")).to_contain_text("--rotation 90")


def test_editing_the_folder_withdraws_the_offer_to_replace_and_the_command_follows(studio, page, sprites):
    synthdet.generate(sprites, "output", count=3, **SMALL)
    before, replace = tree("output"), page.locator("#job").get_by_role("button", name="Replace it")
    page.goto(studio(sprites, count=1, seed=1, **SMALL).address)
    folder = page.get_by_label("Folder")
    folder.fill("./output")
    page.get_by_role("button", name="Generate").click()
    expect(replace).to_be_visible()
    folder.fill("other")
    expect(replace).to_be_hidden()
    expect(page.locator("#command")).to_contain_text("--out other")
    page.reload()
    expect(page.locator("#job")).to_have_attribute("data-state", "failed")
    expect(replace).to_be_hidden()
    assert tree("output") == before

    folder.fill("")  # which means the default
    expect(page.locator("#command")).not_to_contain_text("--out")
    page.get_by_role("button", name="Generate").click()
    replace.click()
    expect(page.locator("#job")).to_contain_text("1 image with")


def test_it_asks_before_a_selection_or_a_waiting_photo_is_lost(studio, page):
    page.goto(studio("mine").address)
    open_photos(page, photo("one.png"), photo("two.png"))
    assert asks_on_leaving(page)
    page.get_by_role("button", name="Next photo").click()  # with nothing to lose
    expect(page.locator("#photo")).to_be_focused()
    assert not asks_on_leaving(page)

    page.mouse.click(*on_photo(page, 160, 120))
    page.get_by_role("button", name="Close photo").click()
    page.get_by_role("button", name="Keep editing").click()
    save_sprite(page, "mug")
    page.mouse.click(*on_photo(page, 220, 120))
    page.get_by_role("button", name="Close photo").click()
    page.get_by_role("button", name="Discard it").click()
    page.get_by_role("link", name="Next: tune the recipe").click()
    expect(page.locator("#summary")).to_contain_text("1 class")


def test_a_blocked_recipe_shows_nothing_that_was_said_of_the_last_good_one(studio, page):
    page.goto(studio("mine", **SMALL, count=1).address + "#recipe")
    expect(page.locator("#starter-note")).to_be_visible()
    for name in ("egg", "stone"):
        save(drawn("ellipse", (10, 20, 89, 79)), Path(f"mine/{name}.png"))
    page.get_by_role("button", name="Shuffle").click()
    expect(page.locator("#recipe-error")).to_contain_text("one picture under two labels")
    expect(page.locator("#starter-note")).to_be_hidden()
    expect(page.locator("#summary")).to_be_hidden()


def test_a_sprite_is_named_by_its_class_when_saved_and_removed(studio, page):
    page.set_viewport_size({"width": 420, "height": 800})
    page.goto(studio("mine").address)
    open_photos(page, photo("one.png"))
    page.mouse.click(*on_photo(page, 160, 120))
    save_sprite(page, "a/b")
    toast = page.locator("#toast")
    said, frame = toast.inner_text(), toast.bounding_box()
    page.locator("#classes").get_by_role("button", name="Remove").click()
    page.get_by_text("Removed (1)").click()
    expect(page.locator("#removed .sprite")).to_contain_text("a/b")
    expect(toast).to_contain_text("Removed one.png from a/b.")
    assert said == "Saved one.png in a/b."
    assert frame["y"] + frame["height"] <= page.locator("header").bounding_box()["height"]  # so it covers no field


def test_the_recipe_view_guides_a_newcomer_in_a_narrow_window(studio, page, sprites):
    page.set_viewport_size({"width": 420, "height": 800})
    page.goto(studio(sprites, **SMALL, count=2).address)
    expect(page.get_by_text("2 images · 3 classes")).to_be_visible()
    page.get_by_role("link", name="Skip to Generate").press("Enter")
    expect(page.get_by_role("button", name="Generate")).to_be_focused()
    advice = page.get_by_text("To train a real detector")
    expect(advice).to_be_visible()
    page.get_by_label("Preset").select_option("screen")
    expect(advice).to_be_hidden()


def test_real_images_stand_beside_the_generated_and_can_be_fitted_to(studio, page, sprites):
    real = createml(Path("real"), {"a.jpg": [box(50, 25, 40, 20, "red")]}, size=(100, 50))
    page.goto(studio(sprites, real=real, count=2, size="64x64").address)
    picture, mark = page.locator("#real img"), page.locator("#real .box")
    expect(mark).to_have_text("red")
    outer, inner = picture.bounding_box(), mark.bounding_box()
    shares = (inner["x"] - outer["x"]) / outer["width"], inner["height"] / outer["height"]
    assert shares == pytest.approx((0.3, 0.4), abs=0.01)
    page.get_by_label("Labels").uncheck()
    expect(mark).to_be_hidden()

    page.get_by_role("button", name="Fit to these").click()
    expect(page.locator("#key-size")).to_have_value("100x50")
    expect(page.locator("#command")).to_contain_text("--like real")
    page.get_by_role("button", name="Fitted to these").click()
    expect(page.locator("#command")).not_to_contain_text("--like")


def test_by_keyboard_in_a_narrow_window(studio, page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(studio("mine", **SMALL, count=2).address)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose photos").press("Enter")
    chooser.value.set_files(photo("one.png"))
    expect(page.locator("#photo")).to_be_focused()
    for key in ["Enter", *["ArrowRight"] * 9, "Enter", "Control+z"]:  # the square, its handle, and not the handle
        page.keyboard.press(key)
    expect(page.locator("#save-sprite")).to_be_enabled()
    page.get_by_label("Class", exact=True).fill("block")
    page.keyboard.press("Enter")

    page.get_by_role("button", name="Remove one.png from block").press("Enter")
    expect(page.locator("#classes .sprite")).to_have_count(0)
    page.locator("#toast").get_by_role("button", name="Undo").press("Enter")
    expect(page.locator("#classes .sprite")).to_have_count(1)
    assert np.asarray(Image.open("mine/block/one.png")).shape == (80, 80, 4)
    for view in ("Sprites", "Recipe"):
        page.get_by_role("link", name=view, exact=True).press("Enter")
        expect(page.locator(f"#{view.lower()}-view")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_without_the_extract_extra_it_says_what_to_install_and_takes_cut_outs(studio, page, monkeypatch):
    monkeypatch.setattr("synthdet.core.system.extras.find_spec", lambda name: name == "flask")
    page.goto(studio("mine", model=None).address)
    expect(page.locator("#needs-extra")).to_contain_text('pip install "torch')
    drop(page, photo("one.png"), save(drawn("ellipse", (10, 20, 89, 79)), Path("egg.png")))
    expect(page.locator("#upload-error")).to_contain_text("one.png: cutting an object out of a photo needs")
    expect(page.locator("#hint")).to_contain_text("cut out already")
    page.locator("#photo").click()  # which would need the model
    expect(page.locator("#save-sprite")).to_be_enabled()
    save_sprite(page, "egg")
    assert Image.open("mine/egg/egg.png").size == (80, 60)


def test_when_the_server_goes_away_the_page_says_how_to_carry_on(studio, page, sprites):
    page.goto(studio(shutil.copytree(sprites, "mine"), size="64x64", count=1).address)
    enter(page, "rotation", "25")
    studio.close()
    expect(page.get_by_role("heading", name="The studio has stopped")).to_be_visible()
    expect(page.locator("#gone code")).to_have_text("synthdet studio mine --count 1 --size 64x64 --rotation 25")
    expect(page.locator("#recipe-view")).to_have_attribute("inert", "")
