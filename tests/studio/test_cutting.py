"""Cutting sprites out in the browser: no click is lost, and none is saved under the wrong class."""

import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, drawn, save
from PIL import Image, ImageDraw
from playwright.sync_api import expect
from studio.browsing import (
    HANDLE,
    SQUARE,
    asks_on_leaving,
    button,
    click,
    on_photo,
    open_photos,
    photo,
    save_sprite,
    sprite_sizes,
)
from studio.segmenters import Clinging


@pytest.fixture
def editor(studio, page):
    """The page, with one.png open."""
    page.goto(studio("mine").address)
    open_photos(page, photo("one.png"))
    return page


def held_save(page):
    """Start a save, and give its request, which has not reached the server."""
    held = []
    page.route("**/photos/*/sprites", lambda route: held.append(route), times=1)
    with page.expect_request("**/photos/*/sprites"):
        page.click("#save-sprite")
    while not held:
        page.evaluate("new Promise(requestAnimationFrame)")
    return held[0]


def test_ctrl_z_undoes_only_the_click_wherever_the_focus_is(editor):
    field = editor.locator("#class-name")
    click(editor, HANDLE)
    field.press_sequentially("screwdriver")
    editor.click("#save-sprite")
    expect(editor.locator("#classes h3")).to_have_text("screwdriver")
    field.select_text()
    field.press_sequentially("hammer")
    for point in (SQUARE, HANDLE, HANDLE, HANDLE):
        click(editor, point)
    editor.keyboard.press("Control+z")
    expect(field).to_have_value("hammer")
    button(editor, "Undo").click()
    editor.keyboard.press("Control+z")
    editor.click("#save-sprite")
    expect(editor.locator("#classes h3")).to_have_count(2)
    assert sprite_sizes() == {"screwdriver/one.png": (40, 20), "hammer/one.png": (80, 80)}


def test_closing_the_tab_asks_while_a_click_is_unsaved(editor):
    assert not asks_on_leaving(editor)
    click(editor, SQUARE)
    assert asks_on_leaving(editor)
    save_sprite(editor, "mug")
    assert not asks_on_leaving(editor)


def test_next_photo_asks_about_an_unsaved_transparent_png(studio, page):
    page.goto(studio("mine").address)
    open_photos(page, save(drawn("ellipse", (10, 20, 89, 79)), Path("egg.png")), photo("one.png"))
    button(page, "Next photo").click()
    button(page, "Keep editing").click()
    save_sprite(page, "egg")
    expect(page.locator("#photo-name")).to_have_text("one.png")


def test_a_click_during_a_save_starts_the_next_sprite(editor):
    click(editor, SQUARE)
    editor.fill("#class-name", "mug")
    request = held_save(editor)
    click(editor, HANDLE)
    request.continue_()
    expect(editor.locator("#classes h3")).to_have_text("mug")
    save_sprite(editor, "handle")
    assert sprite_sizes() == {"mug/one.png": (80, 80), "handle/one.png": (40, 20)}


def test_it_says_saving_and_a_refused_save_loses_neither_selection(editor):
    click(editor, SQUARE)
    editor.fill("#class-name", "real")
    request = held_save(editor)
    expect(editor.locator("#save-sprite")).to_have_text("Saving…")
    click(editor, HANDLE)
    request.continue_()
    expect(editor.locator("#editor-error")).to_contain_text("Choose another name")
    button(editor, "Undo").click()
    save_sprite(editor, "handle")
    assert sprite_sizes() == {"handle/one.png": (40, 20)}


def test_a_second_tab_takes_no_photo_from_the_first(editor):
    click(editor, SQUARE)
    other = editor.context.new_page()
    other.goto(editor.url)
    for colour in ("green", "yellow", "black"):
        open_photos(other, photo(f"{colour}.png", colour))
        button(other, "Close photo").click()
    click(editor, HANDLE)
    save_sprite(editor, "mug")
    assert sprite_sizes() == {"mug/one.png": (120, 80)}


def test_a_lost_connection_loses_no_click_and_no_waiting_photo(editor):
    def offline_for(action):
        editor.context.set_offline(True)
        editor.evaluate(action)  # before the page has noticed
        expect(editor.locator("#gone")).to_be_visible()
        editor.context.set_offline(False)
        expect(editor.locator("#gone")).to_be_hidden()

    editor.set_input_files("#files", [photo("two.png"), photo("three.png")])
    offline_for("document.querySelector('#close-photo').click()")
    expect(editor.locator("#photos-left")).to_have_text("1 more photo waiting")
    expect(editor.locator("#photo")).to_be_focused()
    offline_for("document.querySelector('#photo').dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter'}))")
    save_sprite(editor, "mug")
    assert sprite_sizes() == {"mug/two.png": (80, 80)}


def test_the_scrap_of_a_mistaken_click_goes_when_it_is_clicked(studio, page):
    page.goto(studio("mine", model=Clinging()).address)
    open_photos(page, photo("one.png"))
    click(page, SQUARE)
    click(page, (206, 120))  # the handle, by mistake
    click(page, (230, 120), button="right")
    click(page, (204, 118), button="right")
    save_sprite(page, "mug")
    assert sprite_sizes() == {"mug/one.png": (80, 80)}


def test_a_card_with_a_transparent_margin_is_saved_as_it_is(studio, page):
    card = drawn("rectangle", (10, 20, 89, 69), "white")
    ImageDraw.Draw(card).ellipse((30, 30, 50, 50), "red")
    page.goto(studio("mine").address)
    open_photos(page, save(card, Path("card.png")))
    save_sprite(page, "card")
    assert np.array_equal(Image.open("mine/card/card.png"), card.crop((10, 20, 90, 70)))


def test_a_thin_drag_is_a_box(studio, page):
    picture = Image.new("RGB", (320, 240), "grey")
    ImageDraw.Draw(picture).rectangle((60, 120, 259, 120), "red")
    page.goto(studio("mine").address)
    open_photos(page, save(picture, Path("wire.png")))
    for x, action in ((50, page.mouse.down), (270, page.mouse.up)):
        page.mouse.move(*on_photo(page, x, 120.5))
        action()
    save_sprite(page, "wire")
    assert sprite_sizes()["wire/wire.png"] == (200, 1)


def test_the_class_outlasts_a_reload(editor):
    editor.fill("#class-name", "mug")
    editor.reload()
    expect(editor.locator("#class-name")).to_have_value("mug")


def test_a_sprite_is_not_saved_twice(editor):
    for said in ("Saved one.png in mug.", "Not saved again: mug has this already, as one.png."):
        click(editor, SQUARE)
        save_sprite(editor, "mug")
        expect(editor.locator("#toast")).to_have_text(said)
    assert list(sprite_sizes()) == ["mug/one.png"]


def test_a_click_beyond_the_limit_is_refused_and_the_others_can_be_saved(studio, page):
    page.goto(studio("mine").address)
    open_photos(page, save(Image.open(photo("large.png")).reduce(10), Path("one.png")))
    page.locator("#photo").evaluate(
        "photo => { for (let n = 0; n < 101; n++) photo.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter'})) }"
    )
    expect(page.locator("#editor-error")).to_contain_text("A sprite may have 100 clicks")
    save_sprite(page, "mug")
    assert list(sprite_sizes()) == ["mug/one.png"]


class RefusingHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)

    do_HEAD = do_GET


def test_a_refused_download_of_the_model_says_what_to_do(page, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), RefusingHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": str(tmp_path / "hub")}
        command = [*COMMAND, "studio", "--no-browser", "--device", "cpu"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | settings) as server:
            try:
                page.goto(server.stdout.readline().split()[-1])
                open_photos(page, photo("one.png"))
                error = page.locator("#editor-error")
                expect(error).to_contain_text(re.compile("segmentation model “facebook/.*” could not be downloaded"))
                expect(error).to_contain_text("Check the connection")
                with page.expect_request("**/encoding"):
                    button(page, "Try again").click()
            finally:
                server.terminate()
                hub.shutdown()
