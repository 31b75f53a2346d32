"""A running studio with a segmenter that needs no model, a plain HTTP client for it, and a browser."""

import http.client
import json
import shutil
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from studio.segmenters import Patches

from synthdet.web.serving import running_studio

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
PATIENCE = 120  # seconds; no test is about speed, and the machine may be busy


class Client:
    def __init__(self, address):
        self.address, self.url = address, urlsplit(address)

    def request(self, path, body=None, headers=None):
        """The status and the bytes. A body makes it a POST, and a path that starts with / goes without the token."""
        connection = http.client.HTTPConnection(self.url.netloc, timeout=PATIENCE)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        target = path if path.startswith("/") else self.url.path + path
        connection.request("GET" if body is None else "POST", target, data, headers or {})
        with connection.getresponse() as response:
            return response.status, response.read()

    def call(self, path, body=None, status=200):
        got, answer = self.request(path, body)
        assert got == status, answer
        return json.loads(answer)

    def job_when(self, is_reached):
        deadline = time.monotonic() + PATIENCE
        while not is_reached(job := self.call("job")):
            assert time.monotonic() < deadline, job
            time.sleep(0.1)
        return job

    def finished_job(self):
        return self.job_when(lambda job: job["state"] not in ("generating", "reporting"))


@pytest.fixture
def studio():
    """Call it as `synthdet.studio`. It gives a client, and `close` stops every studio that it has started."""
    with ExitStack() as running:

        def start(*arguments, **options):
            return Client(running.enter_context(running_studio(*arguments, **{"model": Patches()} | options)))

        start.close = running.close
        yield start


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("needs Chromium")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """The test fails if a script throws or opens an alert, or if anything is asked of another host."""
    with browser.new_context(viewport={"width": 1100, "height": 720}) as context:
        context.set_default_timeout(1000 * PATIENCE)
        mishaps = []
        context.on("weberror", lambda error: mishaps.append(error.error))
        context.on("dialog", lambda dialog: (dialog.type == "beforeunload" or mishaps.append(dialog), dialog.accept()))
        context.on("request", lambda each: urlsplit(each.url).hostname in (None, "127.0.0.1") or mishaps.append(each))
        yield context.new_page()
        assert not mishaps
