"""What CVAT, Label Studio, LabelMe and their kin really write."""

import base64
import io
import json
import math
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, yolo_rows
from labelled import PHOTO, ROW, coco, converted, folder_of, rows_of, scene, voc, yolo_files
from PIL import Image

from synthdet import SynthdetError, generate, to_yolo
from synthdet.formats.opening import open_dataset
from synthdet.formats.read import folder as folder_module
from synthdet.sources.backgrounds import background_files

CAT = "cat" + ROW[1:]
SQUARE = scene(0, (200, 200))


def objects_of(folder, **options):
    return [each for annotation in open_dataset(folder, **options).annotations() for each in annotation.objects]


def labelme(*shapes, image="a.jpg", size=(100, 100), **keys):
    listed = [
        dict(zip(("label", "shape_type", "points", "group_id"), (*shape, None), strict=False)) for shape in shapes
    ]
    return {
        "version": "5.4.1",
        "shapes": listed,
        "imagePath": image,
        "imageWidth": size[0],
        "imageHeight": size[1],
        **keys,
    }


def corners(degrees):
    """Of a 160x20 box in the middle of SQUARE, turned clockwise."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return [(100 + x * cos - y * sin, 100 + x * sin + y * cos) for x, y in ((-80, -10), (80, -10), (80, 10), (-80, 10))]


def rotated(tool, degrees):
    if tool == "CVAT's COCO":
        attributes = {"occluded": False, "rotation": degrees}
        return {
            "a.json": coco("a.jpg", size=(200, 200), bbox=[20, 90, 160, 20], segmentation=[], attributes=attributes)
        }
    if tool == "CVAT's VOC":
        more = f"<attributes><attribute><name>rotation</name><value>{degrees}</value></attribute></attributes>"
        return {"a.xml": voc("a.jpg", ("20.0", "90.0", "180.0", "110.0"), size=(200, 200), more=more)}
    if tool == "roLabelImg":
        box = f"<cx>100</cx><cy>100</cy><w>160</w><h>20</h><angle>{math.radians(degrees)}</angle>"
        return {"a.xml": f"<annotation><object><name>cat</name><robndbox>{box}</robndbox></object></annotation>"}
    if tool == "DOTA":
        row = " ".join(str(number) for point in corners(degrees) for number in point)
        return {"labelTxt/a.txt": f"imagesource:GoogleEarth\ngsd:0.1\n{row} cat 0\n"}
    return {"a.json": labelme(("cat", "rotation", corners(degrees)), size=(200, 200))}


TOOLS = ["CVAT's COCO", "CVAT's VOC", "roLabelImg", "DOTA", "X-AnyLabeling"]


@pytest.mark.parametrize("degrees", [90, 30])
@pytest.mark.parametrize("tool", TOOLS)
def test_a_rotated_box_is_read_turned_and_keeps_its_corners(tool, degrees):
    folder, true = folder_of(rotated(tool, degrees) | {"a.jpg": SQUARE}), np.array(corners(degrees))
    (found,) = objects_of(folder)
    assert found.box == pytest.approx([*true.min(axis=0), *true.max(axis=0)], abs=1e-4)
    assert found.mask is None  # so that extract outlines the object, and not its box
    (row,) = yolo_rows(to_yolo(folder, "out", task="obb").folder)["a"]
    assert np.array(row.split()[1:], float) * 200 == pytest.approx(true.ravel(), abs=0.01)


def test_a_rotated_box_that_reaches_outside_has_its_corners_inside():
    label = coco("a.jpg", size=(200, 200), bbox=[100, 90, 160, 20], attributes={"rotation": 20})
    (row,) = yolo_rows(to_yolo(folder_of({"a.jpg": SQUARE, "a.json": label}), "out", task="obb").folder)["a"]
    assert all(0 <= float(number) <= 1 for number in row.split()[1:])


@pytest.mark.parametrize("masks", [True, False])
def test_label_studio_labels_a_portrait_photo_upright(masks):
    exif, stored = Image.Exif(), io.BytesIO()
    exif[274] = 6
    scene(0, (400, 300)).save(stored, "JPEG", exif=exif)
    labels = coco("a.jpg", size=(400, 300), bbox=[20, 40, 100, 200]) | {"info": {"contributor": "Label Studio"}}
    polygon = {"id": 9, "bbox": [200, 150, 200, 150], "segmentation": [[200, 150, 400, 150, 400, 300]]}
    labels["annotations"].append(labels["annotations"][0] | polygon)
    box, triangle = objects_of(folder_of({"images/a.jpg": stored.getvalue(), "result.json": labels}), masks=masks)
    assert (box.box, triangle.box) == ((20, 40, 120, 240), (150, 200, 300, 400))
    assert not masks or triangle.mask.box == pytest.approx(triangle.box, abs=1)


def test_label_studios_notes_give_the_class_numbers():
    notes = {
        "categories": [{"id": 0, "name": "cat"}, {"id": 1, "name": "dog"}],
        "info": {"contributor": "Label Studio"},
    }
    files = yolo_files("images/a.jpg", row="1" + ROW[1:]) | {"classes.txt": "dog\ncat", "notes.json": notes}
    assert rows_of(folder_of(files)) == {"a": ["dog" + ROW[1:]]}


def test_cvats_frames_without_a_label_file_are_empty():
    frames = [f"obj_train_data/frame_{number}.jpg" for number in range(10)]
    listing = {"train.txt": "\n".join(f"data/{frame}" for frame in frames), "obj.names": "cat"}
    rows = rows_of(folder_of(dict.fromkeys(frames, PHOTO) | yolo_files(*frames[:3]) | listing))
    assert sorted(rows.values()) == [[]] * 7 + [[CAT]] * 3


def test_coco_in_fractions_is_stopped_until_the_unit_is_given():
    folder = folder_of({"a.jpg": PHOTO, "a.json": coco("a.jpg", bbox=[0.125, 0.2, 0.25, 0.4])})
    with pytest.raises(SynthdetError, match=r"fractions of the image.*--units fractions"):
        to_yolo(folder)
    assert objects_of(folder, units="fractions")[0].box == pytest.approx((12.5, 20, 37.5, 60))


def test_labelme_shapes(caplog):
    brush = io.BytesIO()
    Image.fromarray(np.tri(4, 6, dtype=np.uint8)).save(brush, "PNG")
    labels = labelme(
        ("cat", "rectangle", [[50, 40], [10, 20]]),
        ("cat", "rectangle", [[1, 2], [9, 2], [9, 8], [1, 8]]),
        ("ball", "circle", [[70, 70], [76, 78]]),
        ("dog", "polygon", [[10, 60], [20, 60], [20, 70], [10, 70]], 1),
        ("dog", "polygon", [[30, 60], [40, 60], [40, 70], [30, 70]], 1),
        ("nose", "point", [[15, 65]], 1),
        ("leaf", "mask", [[80, 10], [85, 13]]),
        image="..\\old name.jpg",
    )
    labels["shapes"][-1]["mask"] = base64.b64encode(brush.getvalue()).decode()
    folder = folder_of({"a.jpg": PHOTO, "a.json": labels, "b.jpg": PHOTO, "b.json": labelme(), "c.jpg": PHOTO})
    found = [(each.label, each.box, each.mask and each.mask.decode().sum()) for each in objects_of(folder)]
    assert found == [
        ("cat", (10, 20, 50, 40), None),
        ("cat", (1, 2, 9, 8), None),
        ("ball", pytest.approx((60, 60, 80, 80)), pytest.approx(math.pi * 100, rel=0.03)),
        ("dog", (10, 60, 40, 70), 200),
        ("leaf", (80, 10, 84, 14), 10),
    ]
    assert "Left out 1 shape" in caplog.text
    assert {file.name: len(labels.objects) for file, labels in background_files(folder).items()} == {
        "a.jpg": 5,
        "b.jpg": 0,
    }


SAVED = {
    "with a BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "as UTF-16": lambda text: text.encode("utf-16"),
    "in Windows' code page": lambda text: text.replace("cat", "café").encode("cp1252"),
    "cut short": lambda text: text[:-25].encode(),
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("tool", TOOLS)
def test_a_file_as_people_save_it_reads_the_same_or_is_named(tool, how):
    ((name, content),) = rotated(tool, 30).items()
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    clean = converted(folder_of({"a.jpg": SQUARE, name: text}, "clean"))
    folder = folder_of({"a.jpg": SQUARE, name: SAVED[how](text)})
    if how == "with a BOM and CRLF" or (how == "as UTF-16" and tool != "DOTA"):
        assert converted(folder, "again") == clean
    else:
        with pytest.raises(SynthdetError, match=Path(name).name):
            to_yolo(folder)


UNREAD = {
    "via.json": {"a.jpg1": {"filename": "a.jpg", "regions": [{"shape_attributes": {"name": "rect", "x": 1, "y": 2}}]}},
    "via.csv": 'filename,region_shape_attributes\na.jpg,"{""name"":""rect"",""x"":1,""y"":2}"',
    "annotations.xml": '<annotations><image name="a.jpg"><box label="cat" xtl="1" ytl="2"/></image></annotations>',
    "boxes.csv": "filename,class,xmin,ymin,xmax,ymax\nimages/a.jpg,cat,1,2,30,40",
    "kitti/a.txt": "Car 0.0 0 -1.5 10.0 20.0 50.0 40.0",
    "ann/a.jpg.json": {"objects": [{"classTitle": "cat", "points": {"exterior": [[1, 2], [30, 40]]}}]},
}


@pytest.mark.parametrize("place", ["data", "data/images"])
@pytest.mark.parametrize("name", UNREAD)
def test_photos_with_labels_that_are_not_understood_are_no_plain_backgrounds(sprites, name, place):
    folder_of({"images/a.jpg": PHOTO, name: UNREAD[name]})
    with pytest.raises(SynthdetError, match=f"{Path(name).name} seems to label"):
        generate(sprites, backgrounds=place, count=1, **SMALL)


def test_a_list_of_labels_above_the_photos_is_seen_too():
    with pytest.raises(SynthdetError, match=r"via\.json seems to label"):
        background_files(folder_of({"clips/frames/a.jpg": PHOTO, "via.json": UNREAD["via.json"]}) / "clips/frames")


def test_a_rotated_box_in_a_background_stays_rotated(sprites):
    folder = folder_of(rotated("DOTA", 30) | {"a.jpg": SQUARE})
    made = generate(sprites, backgrounds=folder, count=2, size=200, objects=1, settings={"background.whole": True})
    rows = [row.split() for each in yolo_rows(to_yolo(made.folder, task="obb").folder).values() for row in each]
    cat = next(row[1:] for row in rows if made.classes[int(row[0])] == "cat")
    assert np.sort(np.array(cat, float) * 200) == pytest.approx(np.sort(np.ravel(corners(30))), abs=3)


def test_captions_credits_and_metadata_are_no_labels():
    files = {"a.jpg": PHOTO, "a.txt": "Taken on 2020-01-05 12:30:00", "credits.csv": "a.jpg,CC BY 4.0,2020"}
    files |= {"exif.csv": "file,width,height,iso,f\na.jpg,128,96,100,2.8"}
    metadata = {"a.jpg.json": {"title": "a.jpg", "geoData": {"latitude": 1.5, "longitude": 2.5}}}
    assert list(background_files(folder_of(files | metadata)).values()) == [None]


def test_a_photo_that_is_labelled_in_another_format_is_not_taken_to_be_empty():
    files = yolo_files("a.jpg", "b.jpg", "c.jpg") | {"classes.txt": "cat", "d.jpg": PHOTO, "e.jpg": PHOTO}
    rows = rows_of(folder_of(files | {"d.json": labelme(("cat", "rectangle", [[1, 2], [9, 8]]), image="d.jpg")}))
    assert rows == {"a": [CAT], "b": [CAT], "c": [CAT], "e": []}


def test_labelmes_voc_export_has_its_photos_in_jpegimages():
    pictures = ["JPEGImages/a.jpg", "AnnotationsVisualization/a.jpg", "SegmentationClassVisualization/a.jpg"]
    folder = folder_of(dict.fromkeys(pictures, PHOTO) | {"Annotations/a.xml": voc("a.jpg")})
    assert [each.image for each in open_dataset(folder).annotations()] == pictures[:1]


def test_x_anylabelings_objects_without_a_box_and_its_background_class_are_left_out(caplog):
    point = "</object><object><name>nose</name><pose>Unspecified</pose>"
    assert rows_of(folder_of({"a.jpg": PHOTO, "a.xml": voc("a.jpg", more=point)})) == {"a": [CAT]}
    assert "Left out 1 object with no <bndbox>" in caplog.text
    categories = [{"id": 0, "name": "_background_"}, {"id": 1, "name": "cat"}]
    folder = folder_of({"a.jpg": PHOTO, "a.json": coco("a.jpg", categories=categories)}, "other")
    assert open_dataset(folder).classes == ("cat",)


def test_a_data_yaml_may_list_images():
    listing = "names: [cat]\ntrain: [images/a.jpg, images/b.jpg]\nval: images/c.jpg"
    files = yolo_files("images/a.jpg", "images/b.jpg", "images/c.jpg") | {"data.yaml": listing}
    assert converted(folder_of(files)) == {"a": ("train", CAT), "b": ("train", CAT), "c": ("valid", CAT)}


def test_a_file_name_may_be_escaped_as_in_a_url():
    files = {"my cat.jpg": PHOTO, "50%25.jpg": PHOTO, "a.json": coco("my%20cat.jpg", "50%25.jpg")}
    assert [each.image for each in open_dataset(folder_of(files)).annotations()] == ["my cat.jpg", "50%25.jpg"]


def test_the_work_on_clips_that_reuse_names_grows_with_their_number(monkeypatch):
    calls, fold = [], folder_module.folded
    monkeypatch.setattr(folder_module, "folded", lambda name: calls.append(name) or fold(name))

    def work(clips):
        pairs = [{f"JPEGImages/c{n}/0.jpg": PHOTO, f"Annotations/c{n}/0.xml": voc("0.jpg")} for n in range(clips)]
        calls.clear()
        assert open_dataset(folder_of({k: v for each in pairs for k, v in each.items()}, str(clips))).count == clips
        return len(calls)

    assert work(40) <= 4.2 * work(10)
