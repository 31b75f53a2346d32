from pathlib import Path

import pytest
from synthdet.formats.write.copier import BATCH_FILES, FILES_WORTH_A_PROCESS, copier

import synthdet


def test_a_large_export_holds_every_image_and_knows_them_as_its_own(sprites):
    count = FILES_WORTH_A_PROCESS + BATCH_FILES + 7
    made = synthdet.generate(sprites, count=count, size="32x32", objects=1, object_size=0.5)
    originals = {file.name: file.read_bytes() for file in made.folder.glob("createml/*.jpg")}
    assert len(originals) == count
    for _ in range(2):  # the second would refuse to replace a file that the first had recorded half written
        export = synthdet.to_yolo(made.folder).folder
        assert {file.name: file.read_bytes() for file in export.glob("*/images/*")} == originals


@pytest.mark.parametrize("failing", [0, 2 * FILES_WORTH_A_PROCESS - 1, 2 * FILES_WORTH_A_PROCESS])
def test_a_copy_that_fails_is_reported_by_name(failing):
    Path("there").write_bytes(b"pixels")
    count, folder = 2 * FILES_WORTH_A_PROCESS + 1, Path.cwd()
    with pytest.raises(FileNotFoundError, match="gone"), copier(count) as copy:
        for number in range(count):
            copy(f"{folder}/{'gone' if number == failing else 'there'}", f"{folder}/{number}")
