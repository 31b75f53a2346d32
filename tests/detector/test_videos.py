"""Videos as recorders really save them."""

import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SMALL

import synthdet

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def encoded(name, count, *options):
    """Frames that all differ, with a red square that moves."""
    blocks = np.random.default_rng(0).integers(60, 190, (count, 6, 8, 1), np.uint8)
    frames = blocks.repeat(16, axis=1).repeat(16, axis=2).repeat(3, axis=3)
    for number, frame in enumerate(frames):
        frame[32:64, number % 90 : number % 90 + 32] = 255, 0, 0
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "128x96", "-r", "20", "-i", "-"]
    subprocess.run(["ffmpeg", "-v", "error", *source, *options, name], input=frames.tobytes(), check=True)
    return Path(name)


def browser_recording(count):
    """It states 1,000 frames a second and no count. It has 20, unevenly, and after 40 frames it stalls for a second."""
    times = r"settb=1/1000,setpts=N*50+mod(N*N*N+3*N*N\,37)+1000*gte(N\,40)"
    options = "-fps_mode passthrough -enc_time_base 1/1000 -c:v libvpx -deadline realtime -b:v 2M -live 1"
    file = encoded("clip.webm", count, "-vf", times, *options.split())
    header, default_duration = file.read_bytes(), bytes.fromhex("23e38384")
    start = header.index(default_duration)
    file.write_bytes(header[:start] + bytes.fromhex("ec86") + bytes(6) + header[start + 8 :])  # a void element
    assert cv2.VideoCapture(file).get(cv2.CAP_PROP_FPS) == 1000
    return file


def seconds_of(file):
    command = ["ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0", file]
    return float(subprocess.check_output(command))


def test_the_drawn_video_of_a_browsers_recording_keeps_its_length(fake):
    assert len(synthdet.predict(fake.weights(), browser_recording(80)).detections) == 80
    assert seconds_of("predictions/drawn/clip.mp4") == pytest.approx(5, abs=0.1)


def test_unlabelled_gets_four_frames_a_second_of_a_browsers_recording(fake, dataset):
    trained = synthdet.train(dataset, epochs=2, unlabelled=browser_recording(80))
    assert len(list(trained.model_labelled.glob("*.jpg"))) == 4 * 4


def test_backgrounds_get_their_share_of_a_browsers_recording(sprites, monkeypatch):
    monkeypatch.setattr("synthdet.sources.backgrounds.MOST_FRAMES", 20)
    assert len(synthdet.Generator(sprites, backgrounds=browser_recording(80), **SMALL).catalog.photos) == 20


@pytest.mark.parametrize("name", ["a.ts", "a.MTS", "a.3gp", "a.gif"])
def test_other_containers_are_videos(fake, name, caplog):
    Path("clips").mkdir()
    encoded(f"clips/{name}", 20, *(["-c:v", "libx264", "-pix_fmt", "yuv420p"] if name != "a.gif" else []))
    Path("clips/game.ts").write_text("Game.start();\n" * 99)
    found = synthdet.predict(fake.weights(), "clips").detections
    assert found[Path(f"clips/{name}#19")][0].box == pytest.approx((19, 32, 51, 64), abs=2)
    assert ("game.ts" in caplog.text, "cut off" in caplog.text) == (True, False)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_video_that_is_cut_off_gives_what_it_has_and_is_named(fake, name, caplog):
    whole = encoded(name, 100, "-movflags", "faststart").read_bytes()
    Path(name).write_bytes(whole[: len(whole) // 2])
    assert 20 < len(synthdet.predict(fake.weights(), name).detections) < 70
    assert f"{name} seems to be cut off" in caplog.text
