"""Reading `truth.tsv`: a file name, a tab and the text, for each image in `images/`."""

from pathlib import Path

from synthdet.core.errors import SynthdetError, a_few, counted, notice
from synthdet.core.files import composed, text_lines
from synthdet.sources.folders import pictures_in

TRUTH = "truth.tsv"


def read_truth(folder: Path) -> dict[Path, str]:
    file, images = folder / TRUTH, folder / "images"
    pictures = {composed(each.relative_to(images).as_posix()): each for each in pictures_in(images, "images")}
    truth: dict[Path, str] = {}
    for number, line in enumerate(text_lines(file), 1):
        if not line.strip():
            continue
        name, *text = (cell.strip() for cell in composed(line).rstrip().split("\t"))
        if len(text) > 1 or "\t" not in line:
            raise SynthdetError(f"{file}, line {number}: write a file name, one tab, and the text.")
        if not (picture := pictures.get(name.replace("\\", "/").removeprefix("images/"))):
            raise SynthdetError(f"{file}, line {number}: {images} has no `{name}`. Mend the name; give no header row.")
        if truth.setdefault(picture, "".join(text)) != "".join(text):
            raise SynthdetError(f"{file}, line {number}: {name} has another text on an earlier line. Keep one.")
    if not truth:
        raise SynthdetError(f"{file} is empty. Write a file name, a tab and the text for each image.")
    if unlisted := [name for name, picture in pictures.items() if picture not in truth]:
        notice(f"Left out {counted(len(unlisted), 'image')} that {file} does not list: {a_few(unlisted)}")
    return truth
