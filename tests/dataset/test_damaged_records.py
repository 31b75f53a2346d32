"""A damaged record gets a message, and costs the export nothing."""

import pytest
from helpers import tree
from labelled import folder_of, yolo_files

from synthdet import SynthdetError, to_yolo


@pytest.mark.parametrize("name", ["files", "journal"])
@pytest.mark.parametrize("damage", [b'["a', b"\0\0", b"\xff\xfe\xfd", b"7", b"[[1, 2]]", b"[7, null]"])
def test_a_damaged_record_of_an_export_is_named(name, damage):
    folder = folder_of(yolo_files("a.jpg", "b.jpg") | {"classes.txt": "cat"})
    export = to_yolo(folder).folder
    (export / ".synthdet-export" / name).write_bytes(damage)
    before = tree(export)
    with pytest.raises(SynthdetError, match=f"{name}.* is damaged. Delete"):
        to_yolo(folder)
    assert tree(export) == before


@pytest.mark.parametrize("damage", ["", "7", "#\nshares\t1\t2", "#\nshares\nelsewhere\ta.jpg", "#\nshares\ntrain"])
def test_a_damaged_record_of_a_split_is_named(damage):
    folder = folder_of(yolo_files("a.jpg", "b.jpg") | {"classes.txt": "cat", "synthdet-split.tsv": damage})
    with pytest.raises(SynthdetError, match=r"synthdet-split\.tsv.* is damaged. Delete"):
        to_yolo(folder)
    assert not (folder / "yolo").exists()
