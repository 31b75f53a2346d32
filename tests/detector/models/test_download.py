"""Fetching named weights, from a server on this machine."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import synthdet
from synthdet.detector.ultralytics import download

WEIGHTS = bytes(range(256)) * 1000


class Release(BaseHTTPRequestHandler):
    """Like GitHub's, it sends the client on to another address."""

    def do_GET(self):
        self.server.requests.append(self.path)
        if not self.path.startswith("/storage"):
            self.send_response(302)
            self.send_header("Location", f"/storage{self.path}")
            self.end_headers()
        elif self.path.endswith("absent.pt"):
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(WEIGHTS)))
            self.end_headers()
            self.wfile.write(WEIGHTS[:1000] if self.path.endswith("cut.pt") else WEIGHTS)


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Release) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "RELEASE", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(download, "cache_folder", lambda: tmp_path / "cache")
        yield server
        server.shutdown()


def test_weights_come_whole_with_a_progress_bar_and_only_once(server, capsys):
    file = download.pretrained_weights("yolo11n.pt")
    assert file.read_bytes() == WEIGHTS
    assert "yolo11n.pt: 100%" in capsys.readouterr().err
    assert download.pretrained_weights("yolo11n.pt") == file
    assert server.requests == ["/yolo11n.pt", "/storage/yolo11n.pt"]


@pytest.mark.parametrize("name", ["absent.pt", "cut.pt"])
def test_a_failed_download_leaves_nothing_in_the_cache(server, tmp_path, name):
    with pytest.raises(synthdet.SynthdetError, match="Could not download"):
        download.pretrained_weights(name)
    assert list((tmp_path / "cache/weights").iterdir()) == []
