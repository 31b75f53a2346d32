"""Each notice about a labelled folder is given once, and only if the user named that folder."""

import pytest
from labelled import PHOTO, coco, folder_of, yolo_files

import synthdet
from synthdet.formats.read import coco as coco_reader


def test_a_folder_in_two_formats_gives_each_notice_once(caplog):
    images = [f"train/{number}.jpg" for number in range(4)] + ["val/4.jpg"]
    lists = {"classes.txt": "cat", "train.txt": "\n".join([*images[:4], "gone.jpg"]), "val.txt": images[4]}
    folder = folder_of(yolo_files(*images) | lists | {"train/5.jpg": PHOTO, "few.json": coco(images[0])})
    synthdet.to_yolo(folder)
    assert len(set(caplog.messages)) == len(caplog.messages)
    assert all(text in caplog.text for text in ("gone.jpg", "COCO labels are not used", "no label file"))
    assert "no entry names" not in caplog.text


def test_a_part_of_a_dataset_is_read_once(sprites, caplog, monkeypatch):
    folder = folder_of({"day/a.jpg": PHOTO, "day/b.jpg": PHOTO, "labels.json": coco("day/a.jpg")})
    reads, read_json = [], coco_reader.read_json
    monkeypatch.setattr(coco_reader, "read_json", lambda file, **hooks: reads.append(file) or read_json(file, **hooks))
    synthdet.Generator(sprites, backgrounds=folder / "day")
    assert (len(reads), caplog.text.count("no entry names")) == (1, 1)


def test_an_error_says_what_was_left_out_on_the_way_to_it():
    folder = folder_of({"a.jpg": PHOTO, "labels.json": coco("a.jpg", iscrowd=1)})
    with pytest.raises(synthdet.SynthdetError, match=r"no boxes(.|\n)*iscrowd"):
        synthdet.to_yolo(folder)
