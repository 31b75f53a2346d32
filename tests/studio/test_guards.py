"""What the server refuses."""

import queue
import re
import signal
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from helpers import COMMAND, drawn, save, tree

import synthdet
from synthdet.web.serving import running_studio

PLAIN = {"preset": "plain", "settings": {"size": "64x64", "count": "1"}}


@pytest.fixture
def client(studio, tmp_path, monkeypatch):
    """Started in `project`, beside a folder that it was not given."""
    save(drawn("ellipse", (0, 0, 60, 90)), tmp_path / "private/secret.png")
    save(drawn("ellipse", (0, 0, 90, 60)), tmp_path / "project/sprites/egg.png")
    monkeypatch.chdir(tmp_path / "project")
    return studio()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_can_neither_read_nor_change(client, headers):
    before, removal = tree("."), {"name": "egg.png", "removed": True}
    assert client.request("setup", headers=headers)[0] == 403
    assert client.request("/proof/any", headers=headers)[0] == 403
    assert client.request("removed", removal, headers)[0] == 403
    assert tree(".") == before
    assert client.request("removed", removal, {"Origin": f"http://{client.url.netloc}"})[0] == 200


def test_nothing_answers_without_the_token(client):
    assert client.url.hostname == "127.0.0.1"
    for path in ("/", "/setup", "/static/main.js", "/wrong/setup", "/%C3%A9/setup"):
        status, answer = client.request(path)
        assert status == 403
        assert client.url.path.strip("/").encode() not in answer


def test_no_path_leads_outside_the_folders(client, tmp_path):
    outside = ["../private", str(tmp_path / "private"), "sprites/../../private", "..\\private"]
    if sys.platform != "win32":
        Path("link").symlink_to(tmp_path / "private")
        outside.append("link")
    before = tree(tmp_path)
    for folder in outside:
        for key in ("backgrounds", "distractors", "like", "templates", "fonts", "words"):
            refusal = client.call("previews", {"preset": "plain", "settings": {key: folder}}, 403)
            assert "outside the studio's folders" in refusal["byKey"][key]
        client.call("previews", {"preset": "plain", "settings": {"sprites": folder}}, 422)
        client.call("previews", {"preset": f"{folder}/recipe.yaml"}, 422)
        client.call("recipe-file", PLAIN | {"name": f"{folder}/recipe.yaml"}, 403)
        client.call("job", PLAIN | {"out": folder}, 403)
        client.call("removed", {"name": f"{folder}/secret.png", "removed": True}, 403)
        client.call("moves", {"names": [f"{folder}/secret.png"], "label": "mine"}, 403)
        assert client.request(f"report?out={folder}")[0] == 403
    client.call("recipe-file", PLAIN | {"name": ".github/workflows/run.yaml"}, 403)
    for path in ("static/../app.py", "static/..%2Fapp.py", "sprites/../../private/secret.png", "report"):
        assert client.request(path)[0] == 404
    assert tree(tmp_path) == before


def test_a_folder_that_the_command_names_may_lie_anywhere(client, studio):
    settings = studio(backgrounds="../private").call("setup")["draft"]["settings"]
    assert "private" in studio(backgrounds="../private").call("previews", PLAIN | {"settings": settings})["command"]


def test_large_and_malformed_requests_are_refused_unread(client):
    assert client.request("photos?name=huge.jpg", b"", {"Content-Length": str(100_000_001)})[0] == 413
    assert client.request("previews", b"", {"Content-Length": str(1_000_001)})[0] == 413
    assert "Invalid JSON" in client.call("previews", b"{", 400)["message"]
    assert "box" in client.call("photos/any/mask", {"box": [0, 0, 2, 2]}, 400)["message"]


def test_a_dataset_or_a_missing_folder_is_refused_at_the_start(studio, dataset):
    with pytest.raises(synthdet.UsageError, match="not a sprites folder"):
        studio(dataset)
    with pytest.raises(synthdet.SynthdetError, match=r"--real: .*absent does not exist"):
        studio(real="absent")


def test_without_its_extra_the_studio_says_what_to_install(monkeypatch):
    monkeypatch.setattr("synthdet.core.system.extras.find_spec", lambda name: name != "flask")
    with pytest.raises(synthdet.SynthdetError, match='pip install "flask'):
        synthdet.studio(no_browser=True)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_the_command_prints_its_address_writes_nothing_and_ends_on_ctrl_c():
    with subprocess.Popen(
        [*COMMAND, "studio", "new", "--rotation", "30", "--no-browser"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/\S+/", server.stdout.readline())[0]
            setup = build_opener(ProxyHandler({})).open(f"{address}setup").read()
        finally:
            server.send_signal(signal.SIGINT)
        assert server.stdout.read() == "Press Ctrl-C to stop it.\n"
    assert b'"rotation":"30"' in setup
    assert server.returncode == 0
    assert not any(Path().iterdir())


def test_the_browser_is_opened_with_a_link_that_works_once_and_holds_no_token(sprites):
    links, direct = queue.Queue(), build_opener(ProxyHandler({}))
    with running_studio(sprites, browser=links.put) as address:
        link = links.get(timeout=10)
        assert address.split("/")[-2] not in link
        assert direct.open(link).url == address
        with pytest.raises(HTTPError):
            direct.open(link)
