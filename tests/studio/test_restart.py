"""Stopping the studio and starting it again."""

import os
import socket
import stat
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import SMALL
from playwright.sync_api import expect
from studio.browsing import HANDLE, SQUARE, button, click, enter, open_photos, photo, save_sprite, sprite_sizes


def test_the_open_tab_carries_on_with_all_its_work(studio, page):
    page.goto(studio("mine", **SMALL, count=1).address + "#recipe")
    enter(page, "object_size", "0.5:0.2")
    page.get_by_label("Folder").fill("my data")
    page.click("#sprites-link")
    open_photos(page, photo("one.png"))
    click(page, SQUARE)
    page.reload()  # after which the page has the photo only from the server
    expect(page.locator("#photo")).to_be_visible()
    expect(page.locator("#save-sprite")).to_be_enabled()
    page.set_input_files("#files", [photo("two.png", "green"), photo("three.png")])

    studio.close()
    expect(page.locator("#gone")).to_be_visible()
    studio("mine", real=photo("real/a.png").parent)
    expect(page.locator("#gone")).to_be_hidden()

    click(page, HANDLE)
    save_sprite(page, "mug")
    button(page, "Next photo").click()
    expect(page.locator("#photo")).to_be_focused()
    expect(page.locator("#photos-left")).to_have_text("1 more photo waiting")
    click(page, SQUARE)
    save_sprite(page, "block")
    assert sprite_sizes() == {"mug/one.png": (120, 80), "block/two.png": (80, 80)}
    page.click("#recipe-link")
    expect(page.locator("#problem-object_size")).to_be_visible()
    expect(page.locator("#key-object_size")).to_have_value("0.5:0.2")
    expect(page.get_by_label("Folder")).to_have_value("my data")
    expect(page.locator("#real-column")).to_contain_text("1 image")


def test_whoever_takes_the_port_meanwhile_is_not_sent_the_token(studio, page):
    client, heard = studio("mine", **SMALL), []

    class Stranger(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.path} {self.headers}")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(str([0] * 32).encode())

        do_POST = do_GET

    page.goto(client.address)
    expect(page.get_by_role("heading", name="Start with a photo")).to_be_visible()
    studio.close()
    expect(page.locator("#gone")).to_be_visible()
    with ThreadingHTTPServer(("127.0.0.1", client.url.port), Stranger) as stranger:
        threading.Thread(target=stranger.serve_forever, daemon=True).start()
        page.evaluate("dispatchEvent(new Event('focus'))")
        for _ in range(2):
            page.wait_for_event("response")
        stranger.shutdown()
    assert heard
    assert client.url.path.strip("/") not in "".join(heard)
    expect(page.locator("#gone")).to_be_visible()


def test_the_address_comes_back_only_for_the_same_folders_and_with_its_port(studio):
    first, beside, other = studio("mine"), studio("mine"), studio("other")
    assert len({each.url.path for each in (first, beside, other)}) == 3
    studio.close()
    assert studio("mine").address == first.address
    studio.close()
    with socket.create_server(("127.0.0.1", first.url.port)):
        moved = studio("mine")
    assert moved.url.port != first.url.port
    assert moved.request(f"{first.url.path}setup")[0] == 403
    studio.close()
    assert studio("mine").address == moved.address


@pytest.mark.skipif(sys.platform != "linux", reason="the tests move the state folder only on Linux")
def test_only_this_user_can_read_the_token_and_it_starts_without_a_place_for_it(studio, monkeypatch):
    token = studio("mine").url.path.strip("/")
    files = [file for file in Path(os.environ["XDG_STATE_HOME"]).rglob("*") if file.is_file()]
    (kept,) = [file for file in files if token in file.read_text()]
    assert [stat.S_IMODE(each.stat().st_mode) for each in (kept, kept.parent)] == [0o600, 0o700]
    studio.close()
    kept.write_text("damaged")
    assert studio("mine").call("job") == {"state": "idle"}
    monkeypatch.setenv("XDG_STATE_HOME", str(kept))  # a file, in which no folder can be made
    assert studio("other").call("job") == {"state": "idle"}
