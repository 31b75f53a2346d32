"""Label files as Windows, editors and spreadsheets save them."""

import json

import pytest
from labelled import PHOTO, ROW, coco, folder_of, rows_of, voc

from synthdet import SynthdetError

YOLO = {"images/a.jpg": PHOTO, "labels/a.txt": f"{ROW}\n"}
COCO = json.dumps(coco("a.jpg", categories=[{"id": 1, "name": "café"}]), indent=1, ensure_ascii=False)
SAMPLES = {
    "data.yaml": YOLO | {"data.yaml": "train: images\nval: images\nnames:\n  0: café\n"},
    "classes.txt": YOLO | {"classes.txt": "café\ndog\n"},
    "labels/a.txt": YOLO | {"classes.txt": "café"},
    "coco.json": {"a.jpg": PHOTO, "coco.json": COCO},
    "a.xml": {"a.jpg": PHOTO, "a.xml": voc("a.jpg", name="café")},
}
FORMS = {
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "trailing blanks": lambda text: (text.replace("\n", " \n") + "\n\n").encode(),
    "decomposed accents": lambda text: text.replace("é", "e\u0301").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
}
REFUSED = {("classes.txt", "UTF-16"), ("labels/a.txt", "UTF-16")}
REFUSED |= {(name, "Windows-1252") for name in SAMPLES if "é" in SAMPLES[name][name]}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", SAMPLES)
def test_the_same_result_or_a_message_that_names_the_cause(name, form):
    folder = folder_of(SAMPLES[name] | {name: FORMS[form](SAMPLES[name][name])})
    if (name, form) in REFUSED:
        with pytest.raises(SynthdetError, match=f"{name.split('/')[-1]}.*Save it as UTF-8"):
            rows_of(folder)
    else:
        assert rows_of(folder) == {"a": ["café 0.3 0.3 0.4 0.2"]}


def test_a_label_file_from_a_spreadsheet():
    folder = folder_of(SAMPLES["labels/a.txt"] | {"labels/a.txt": "0.0\t0.3\t3.0E-01\t0.4\t0.2\t\r\n\t\t\t\r\n"})
    assert rows_of(folder) == {"a": ["café 0.3 0.3 0.4 0.2"]}
