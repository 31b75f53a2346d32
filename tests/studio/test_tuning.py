"""Tuning a recipe and generating in the browser: what the fields show, and what can be taken back."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from helpers import SMALL, box, createml, drawn, save
from playwright.sync_api import expect
from studio.browsing import asks_on_leaving, button, enter, settle

import synthdet
from synthdet.dataset.store import Store

CAPTIONS_OUTSIDE = """boxes => boxes.filter((box) => {
    const [caption, frame] = [box.firstChild, box.parentNode].map((each) => each.getBoundingClientRect());
    return Math.max(frame.left - caption.left, caption.right - frame.right,
                    frame.top - caption.top, caption.bottom - frame.bottom) > 0.5;
}).length"""
IS_FOCUS_IN_VIEW = """() => {
    const {left, top, width} = document.activeElement.getBoundingClientRect();
    const onTop = document.elementFromPoint(left + width / 2, top + 4);
    return document.activeElement !== document.body && document.activeElement.contains(onTop);
}"""
CONTRAST = """text => {
    const luminance = (colour) => {
        const context = new OffscreenCanvas(1, 1).getContext("2d");
        context.fillStyle = colour;
        context.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data].map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const ratio = luminance(getComputedStyle(text).color) / luminance(getComputedStyle(document.body).backgroundColor);
    return Math.max(ratio, 1 / ratio);
}"""


@pytest.fixture
def real():
    return createml(Path("real"), {"a.jpg": [box(30, 25, 40, 20, "red"), box(80, 25, 10, 10, "blue")]}, size=(100, 50))


@pytest.fixture
def tuner(studio, page, sprites, real):
    page.goto(studio(sprites, real=real, count=2, size="64x64").address)
    settle(page)
    return page


def fields_with_problems(page):
    return page.locator("#form .problem:not([hidden])").evaluate_all("all => all.map(({id}) => id.slice(8))")


def test_a_message_is_at_the_field_that_is_wrong(tuner):
    enter(tuner, "like", "absent")
    assert fields_with_problems(tuner) == ["like"]
    enter(tuner, "like", " ")
    enter(tuner, "layout.region", "[0.9, 0, 0.1, 1]")
    enter(tuner, "rotation", "20")
    assert fields_with_problems(tuner) == ["layout.region"]


def test_a_colour_is_taken_as_its_message_shows_it(tuner):
    field = enter(tuner, "background.colour", "blue")
    shown = re.search("such as ('#.*?')", tuner.inner_text('[id="problem-background.colour"]'))[1]
    enter(tuner, "background.colour", shown)
    assert fields_with_problems(tuner) == []
    expect(field).to_have_value("#1e90ff")


def test_messages_name_the_pages_controls(tuner, sprites):
    synthdet.generate(sprites, count=2, size="64x64", object_size="0.2:0.4")
    button(tuner, "Generate").click()
    expect(button(tuner, "Replace it").first).to_be_visible()
    said = [tuner.inner_text("#job .message")]
    for key, text in {"background.photos": "0.5", "object_size": "[0.3, 0.2]", "class_sizes": "{red: 1"}.items():
        enter(tuner, key, text)
        said.append(tuner.inner_text("#recipe-error .message"))
    assert not re.findall(r"--\w+|`|\['|\w_\w|\w\.[a-z]", "\n".join(said))
    assert "Object size: was 0.2:0.4, now 0.1:0.3\nReplace it, or choose another Folder." in said[0]
    assert "Fill in Backgrounds, or leave Background > Photos out" in said[1]


def test_more_images_than_a_dataset_may_have_are_refused(tuner):
    enter(tuner, "per_class", "50000000")
    expect(tuner.locator("#problem-per_class")).to_contain_text("150,000,000 images, and a dataset may have 100,")
    with pytest.raises(synthdet.UsageError) as raised:
        synthdet.generate(per_class=50_000_000, **SMALL)
    assert list(raised.value.by_key) == ["per_class"]


def test_values_come_back_after_a_fit_and_after_reset_all(tuner):
    enter(tuner, "object_size", "0.4:0.5")
    command, by_hand = tuner.locator("#command"), tuner.inner_text("#command")
    button(tuner, "Fit to these").click()
    expect(command).not_to_contain_text("--object-size")
    tuner.reload()
    tuner.get_by_role("button", name="Fitted to these").click()
    expect(command).to_have_text(by_hand)

    for undo in (button(tuner, "Undo").click, lambda: tuner.keyboard.press("Control+z")):
        button(tuner, "Reset all").click()
        expect(tuner.locator("#key-size")).to_have_value("1024x800")
        undo()
        expect(command).to_have_text(by_hand)


def test_after_a_fit_the_fields_show_all_that_is_in_force(tuner, sprites, real):
    def shown_sizes():
        return yaml.load(tuner.input_value("#key-class_sizes"), yaml.BaseLoader)

    button(tuner, "Fit to these").click()
    expect(tuner.locator("#key-size")).to_have_value("100x50")
    fitted = shown_sizes()
    enter(tuner, "class_sizes", "{red: 0.5}")
    assert shown_sizes() == {"blue": fitted["blue"], "red": "0.5"}
    enter(tuner, "object_size", "0.2")
    assert shown_sizes() == {"red": "0.5"}
    assert "class_sizes={red: 0.5}" in shlex.split(tuner.inner_text("#command"))


def test_closing_the_tab_asks_until_the_settings_are_saved_and_saving_offers_the_open_file(studio, page, sprites):
    studio(sprites).call("recipe-file", {"preset": "plain", "settings": SMALL, "name": "recipes/mugs.yaml"})
    page.goto(studio(config="recipes/mugs.yaml").address)
    page.get_by_role("button", name="Save recipe").click()
    expect(page.get_by_label("File name")).to_have_value("recipes/mugs.yaml")
    button(page, "Cancel").click()
    assert not asks_on_leaving(page)
    enter(page, "rotation", "20")
    assert asks_on_leaving(page)
    page.get_by_role("button", name="Save recipe").click()
    button(page, "Save").click()
    page.locator("#replace-recipe").click()
    expect(page.locator("#toast")).to_contain_text("--config recipes/mugs.yaml")
    assert not asks_on_leaving(page)

    Path("own.yaml").write_text("rotation: 5")  # which the studio may not replace
    assert studio(config="own.yaml").call("setup")["recipeName"] == "own-2.yaml"


def test_a_stopped_replacement_counts_only_new_images_and_generate_finishes_it(studio, page, sprites):
    store = Store(synthdet.generate(sprites, count=136, **SMALL).folder)
    store.write_manifest(replace(store.read_manifest(), annotations_digest=None))  # as Stop leaves it
    page.goto(studio(sprites, count=140, seed=1, **SMALL).address)
    button(page, "Generate").click()
    page.locator("#overwrite").click()
    page.locator("#stop").click()
    expect(page.locator("#job")).to_have_attribute("data-state", "stopped")
    made = sum(map(len, store.shards())) if store.read_manifest().recipe["seed"] == 1 else 0
    expect(page.locator("#job h3")).to_have_text(f"Stopped at {made} of 140 images")
    button(page, "Generate").click()
    expect(page.locator("#job h3")).to_have_text("The dataset is ready")


def test_leave_to_replace_a_dataset_does_not_pass_to_one_that_is_put_there_later(studio, sprites):
    synthdet.generate(sprites, count=1, **SMALL)
    client, order = studio(sprites), {"preset": "plain", "settings": SMALL | {"count": "9000", "seed": "1"}}
    client.call("job", order | {"overwrite": True})
    client.call("job/stop", {})
    synthdet.generate(sprites, count=1, seed=2, overwrite=True, **SMALL)
    client.call("job", order)
    assert client.finished_job()["mayOverwrite"]


def test_the_report_stays_within_reach(tuner):
    button(tuner, "Generate").click()
    expect(tuner.locator("#job h3")).to_have_text("The dataset is ready")
    summary = tuner.inner_text("#job .message")
    button(tuner, "Close").click()
    enter(tuner, "rotation", "20")
    tuner.get_by_label("Folder").fill("next")
    with tuner.context.expect_page() as opened:
        tuner.get_by_role("link", name="Report", exact=True).click()
    expect(opened.value.locator("#balance")).to_contain_text("red")
    assert "Choose a Preset" in summary


@pytest.fixture
def report(page):
    """Its captions would cross the frame: they are long, and some of their boxes are as tall as the image."""
    save(drawn("rectangle", (45, 0, 54, 99), "red"), Path("mine/a long name of a class.png"))
    made = synthdet.generate("mine", count=6, size="200x100", object_size="0.6:1", objects=4)
    real = createml(Path("real"), {"a.jpg": [box(30, 25, 40, 20, "red")]})
    page.goto(synthdet.report(made.folder, real=real).file.resolve().as_uri())
    return page


def test_captions_stay_inside_their_image(studio, report):
    assert report.locator(".box").count() > 6
    assert report.locator(".box").evaluate_all(CAPTIONS_OUTSIDE) == 0
    report.goto(studio(config="output/recipe.yaml").address)
    settle(report)
    assert report.locator(".box").count() > 6
    assert report.locator(".box").evaluate_all(CAPTIONS_OUTSIDE) == 0


def test_the_reports_totals_stand_out(report):
    for scheme in ("light", "dark"):
        report.emulate_media(color_scheme=scheme)
        assert min(report.locator("dd").evaluate_all(f"all => all.map({CONTRAST})")) >= 4.5


def test_the_focus_stays_in_view(studio, page):
    for number in range(30):
        save(drawn("ellipse", (0, 0, 99, 30 + 2 * number), "red"), Path(f"mine/egg/{number:02}.png"))
    page.set_viewport_size({"width": 900, "height": 500})
    page.goto(studio("mine", **SMALL).address)
    settle(page)
    page.locator("#generated .tile").last.focus()
    for _ in range(11):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(IS_FOCUS_IN_VIEW)
    page.click("#sprites-link")
    button(page, "Remove 00.png from egg").press("Enter")
    expect(page.locator("#classes .sprite")).to_have_count(29)
    assert page.evaluate(IS_FOCUS_IN_VIEW)
