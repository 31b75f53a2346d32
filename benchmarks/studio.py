"""Time the studio as a browser sees it, from an input to the frame that shows its result. Run it on a quiet machine.

It needs the `studio` and `extract` extras, Playwright, and Chromium on the path.
"""

import shutil
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path
from statistics import median

from PIL import Image
from playwright.sync_api import sync_playwright
from timings.clock import COMMAND
from timings.inputs import write_sprites

import synthdet
from synthdet.core.system.files import STARTER_SPRITES

# Each moves a slider. A new object size also resizes the sprites.
CHANGES = [("Rotation, slider", degrees) for degrees in (30, 60, 90, 120)]
CHANGES += [("Object size, most", share) for share in (0.25, 0.35, 0.28, 0.32)]
PHOTO_SIZE = 4032, 3024  # a phone's

WHEN_SHOWN = """
const shown = (target, options, isDone) => new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!isDone()) return;
    observer.disconnect();
    requestAnimationFrame(() => resolve(performance.now()));
  });
  observer.observe(target, options);
});
const idle = (target) => shown(target, {attributeFilter: ["aria-busy"]}, () => target.ariaBusy === "false");
"""
MOVE_SLIDER = f"""async ([name, value]) => {{ {WHEN_SHOWN}
  const grid = document.querySelector("#generated"), slider = document.querySelector(`[aria-label="${{name}}"]`);
  const results = Promise.all([shown(grid.firstChild, {{childList: true}}, () => true), idle(grid)]);
  const start = performance.now();
  slider.value = value;
  slider.dispatchEvent(new Event("input", {{bubbles: true}}));
  return (await results).map((time) => time - start);
}}"""
WATCH_CLICK = f"""() => {{ {WHEN_SHOWN}
  const photo = document.querySelector("#photo");
  const clicked = new Promise((resolve) => addEventListener("pointerup", (event) => resolve(event.timeStamp), true));
  window.timing = Promise.all([clicked, idle(photo)]).then(([start, end]) => end - start);
}}"""


def write_photo(file):
    """A generated scene, and points to click on its largest object, as shares of the photo."""
    sample = synthdet.Generator(STARTER_SPRITES, "photo", size="1024x768", objects=2, object_size=0.6)[0]
    Image.fromarray(sample.pixels).resize(PHOTO_SIZE).save(file)
    box = max((each.box for each in sample.annotation.objects), key=lambda box: box.area)
    places = (0.5, 0.5), (0.4, 0.3), (0.6, 0.7), (0.5, 0.2), (0.3, 0.6), (0.7, 0.4)
    return [((box.left + x * box.width) / 1024, (box.top + y * box.height) / 768) for x, y in places]


def time_clicks(page, file, points):
    page.click("#sprites-link")
    page.set_input_files("#files", file)
    page.wait_for_selector("#photo[aria-busy=false]", timeout=300_000)  # the model is loaded, and the photo encoded
    frame, times = page.locator("#photo").bounding_box(), []
    for number, (x, y) in enumerate(points):
        page.evaluate(WATCH_CLICK)
        button = "right" if number % 3 == 2 else "left"  # every third removes
        page.mouse.click(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"], button=button)
        times.append(page.evaluate("timing"))
    assert page.is_enabled("#save-sprite"), "the clicks gave no mask"
    return times


def main():
    write_sprites(Path("sprites"))
    points = write_photo("photo.jpg")
    command = [*COMMAND, "studio", "sprites", "--config", "photo", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
            page = browser.new_page(viewport={"width": 1360, "height": 860})
            page.goto(server.stdout.readline().split()[-1])
            page.wait_for_selector("#generated[aria-busy=false]")
            first, twelve = zip(*(page.evaluate(MOVE_SLIDER, list(change)) for change in CHANGES), strict=True)
            clicks = time_clicks(page, "photo.jpg", points)
        finally:
            server.terminate()
    for name, times in {"First image": first, "Twelve images": twelve, "A click's mask": clicks}.items():
        print(f"{name:15} median {median(times):4.0f} ms, slowest {max(times):4.0f} ms, of {len(times)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
