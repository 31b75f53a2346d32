"""What a user does on the page."""

from pathlib import Path

from helpers import save
from PIL import Image, ImageDraw
from playwright.sync_api import expect

SQUARE, HANDLE = (160, 120), (220, 120)  # on `photo`


def photo(name, colour="red"):
    """A red square of 80 pixels, with a blue handle of 40 x 20 on its right, on grey."""
    picture = Image.new("RGB", (320, 240), "grey")
    ImageDraw.Draw(picture).rectangle((120, 80, 199, 159), colour)
    ImageDraw.Draw(picture).rectangle((200, 110, 239, 129), "blue")
    return save(picture, Path(name))


def settle(page):
    page.wait_for_selector("#generated[aria-busy=false]")


def enter(page, key, text):
    field = page.locator(f'[id="key-{key}"]')
    field.evaluate("field => field.closest('details')?.setAttribute('open', '')")
    field.select_text()
    field.press_sequentially(text)
    field.press("Enter")
    settle(page)
    return field


def on_photo(page, x, y):
    expect(page.locator("#photo")).to_be_visible()
    frame = page.locator("#photo").bounding_box()
    return frame["x"] + x / 320 * frame["width"], frame["y"] + y / 240 * frame["height"]


def drop(page, *files):
    script = """files => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(script, [[file.name, list(file.read_bytes())] for file in files])


def save_sprite(page, label):
    page.fill("#class-name", label)
    page.click("#save-sprite")
    expect(page.locator("#classes h3", has_text=label)).to_be_visible()


def open_photos(page, *files):
    expect(page.locator("#sprites-view")).to_be_visible()
    page.set_input_files("#files", files)
    expect(page.locator("#photo-name")).to_have_text(files[0].name)
    expect(page.locator("#photo")).to_be_focused()


def click(page, point, **options):
    page.mouse.click(*on_photo(page, *point), **options)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def asks_on_leaving(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def sprite_sizes(folder="mine"):
    return {file.relative_to(folder).as_posix(): Image.open(file).size for file in Path(folder).glob("[!.]*/*.png")}
