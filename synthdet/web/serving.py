"""`studio`: starting the server, and stopping it."""

import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Unpack

from synthdet.core.arguments import checked
from synthdet.core.system.extras import require
from synthdet.core.system.files import StrPath
from synthdet.extraction.sam import segmenter_for
from synthdet.extraction.segmenter import Segmenter
from synthdet.recipe import RecipeOptions, RecipeSource, load_recipe
from synthdet.recipe.load import preset_under
from synthdet.web.access.address import HOST, Invitation, claimed_address
from synthdet.web.folders import Folders
from synthdet.web.recipe_view.draft import Draft
from synthdet.web.session import Session


@checked
def studio(
    sprites: StrPath | None = None,
    *,
    config: RecipeSource = None,
    real: StrPath | None = None,
    no_browser: bool = False,
    model: StrPath | Segmenter | None = None,
    device: str | int | None = None,
    **options: Unpack[RecipeOptions],
) -> None:
    """Serve the studio's page on this machine until Ctrl-C, and open it in a browser.

    `sprites` may be an empty or a new folder. The images in `real` are shown beside the generated ones.
    """
    browser = None if no_browser else webbrowser.open
    running = running_studio(sprites, config=config, real=real, model=model, device=device, browser=browser, **options)
    with suppress(KeyboardInterrupt), running as address:
        print(f"The studio is at {address}\nPress Ctrl-C to stop it.", flush=True)
        while True:
            time.sleep(3600)  # on Windows, Ctrl-C ends a sleep but not a wait on a lock


@contextmanager
def running_studio(
    sprites: StrPath | None = None,
    *,
    config: RecipeSource = None,
    real: StrPath | None = None,
    model: StrPath | Segmenter | None = None,
    device: str | int | None = None,
    browser: Callable[[str], object] | None = None,
    **options: Unpack[RecipeOptions],
) -> Iterator[str]:
    """The same on a thread, for as long as the `with` block lasts. It gives the page's address.

    `browser` is given a link that leads there once.
    """
    require("studio")
    from werkzeug.serving import make_server

    from synthdet.web.app import QuietHandler, create_app

    recipe = load_recipe(config, sprites, **options)
    folders = Folders.of(recipe, real)
    source = config or options.get("recipe")
    draft = Draft.of(recipe, preset_under(source), folders.spelled)
    session = Session(folders, draft, folders.name_for_recipe(source), segmenter_for(model, device))
    with claimed_address(folders) as address:
        app = Invitation(create_app(session, address.token), address)
        listener = address.listener.fileno()
        server = make_server(HOST, address.port, app, threaded=True, request_handler=QuietHandler, fd=listener)
        serving = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.1}, daemon=True)
        serving.start()
        try:
            if browser:
                threading.Thread(target=browser, args=[app.link], daemon=True).start()  # a text browser would block
            yield address.url
        finally:
            server.shutdown()
            serving.join()  # which frees the port
            session.stop_job()
