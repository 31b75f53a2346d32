"""What one running studio holds, and what the page can ask of a recipe."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from synthdet.core.errors import SynthdetError, UsageError, collected_notices
from synthdet.core.system.extras import install_command, is_installed
from synthdet.core.system.files import PRESETS, is_signed, replacing
from synthdet.core.system.shell import command_line
from synthdet.extraction.prompts.clicks import MOST_CLICKS
from synthdet.extraction.sam import Sam
from synthdet.extraction.segmenter import Segmenter
from synthdet.recipe import Recipe
from synthdet.recipe.layers import flattened
from synthdet.run.generation import DEFAULT_PER_CLASS, image_count
from synthdet.run.provenance import manifest_of
from synthdet.show.sheet import IMAGES
from synthdet.sources.like import FITTED_KEYS
from synthdet.web.fields import form
from synthdet.web.folders import Folders
from synthdet.web.recipe_view.draft import DEFAULT_OUT, Draft, differences, preset_recipe
from synthdet.web.recipe_view.job import Job, Order
from synthdet.web.recipe_view.previews import Previews
from synthdet.web.recipe_view.real import RealImages
from synthdet.web.recipe_view.spelling import arguments, file_text, setting_text
from synthdet.web.sprites_view.classes import Classes
from synthdet.web.sprites_view.listing import SpriteList
from synthdet.web.sprites_view.photos import MAX_UPLOAD_BYTES, Photos
from synthdet.web.wording import for_page


class ExistsError(SynthdetError):
    """The user must say whether to replace a file."""


class Session:
    def __init__(self, folders: Folders, first_draft: Draft, recipe_name: str, segmenter: Segmenter) -> None:
        self.folders, self._first_draft, self._recipe_name = folders, first_draft, recipe_name
        self.sprites = SpriteList(folders.sprites)
        with collected_notices():  # the page will show them
            self.sprites.labelled_files()  # a folder of something else is refused now, before anything is put in it
        self.real = RealImages(folders.real) if folders.real else None
        self.photos = Photos(segmenter)
        self.classes = Classes(folders.sprites, self.sprites)
        self.previews = Previews()
        self.job: Job | None = None
        self._can_cut = is_installed("extract") or not isinstance(segmenter, Sam)
        self._lock = threading.Lock()

    @contextmanager
    def exclusively(self) -> Iterator[list[str]]:
        """Loading and drawing take turns, as generators share their caches. It gives the notices."""
        with self._lock, collected_notices() as notices:
            yield notices

    def setup(self) -> dict[str, Any]:
        """What the page needs once, and again after a restart."""
        folders, real = self.folders, self.real
        recipe = self._recipe(self._first_draft)
        return {
            "form": form(),
            "presets": {name: self._values(preset_recipe(name)) for name in PRESETS},
            "draft": self._first_draft.model_dump(),
            "recipeName": self._recipe_name,
            "spritesFolder": folders.spelled(folders.sprites),
            "workingFolder": str(folders.working),
            "hasSprites": self.sprites.has_any_in_use(),
            "needsSprites": not (recipe.sprites or recipe.is_text),
            "reopenCommand": command_line(["synthdet", *self._studio_words(self._first_draft, recipe)]),
            "real": real and {"folder": folders.spelled(real.place), "count": real.count, "hasLabels": real.has_labels},
            "fittedKeys": sorted(FITTED_KEYS),
            "installCommand": None if self._can_cut else install_command("extract"),
            "maxUploadBytes": MAX_UPLOAD_BYTES,
            "mostClicks": MOST_CLICKS,
        }

    def preview(self, draft: Draft) -> dict[str, Any]:
        """All that the page shows of a recipe, but for its images."""
        with self.exclusively() as notices:
            recipe = self._recipe(draft)
            number, generator = self.previews.open(recipe)
        total = image_count(generator)
        return {
            "number": number,
            "shown": min(IMAGES, total),
            "total": total,
            "classes": len(generator.classes),
            "size": generator.recipe.size,
            "values": self._values(generator.recipe),  # with the numbers that `like` has fitted
            "autoValues": {"objects": "{}:{}".format(*generator.recipe.object_counts)},
            "changed": list(differences(recipe, draft.preset)),
            "command": command_line(["synthdet", *self._generate_words(draft, recipe)]),
            "reopenCommand": command_line(["synthdet", *self._studio_words(draft, recipe)]),
            "usesStarterSet": not (recipe.sprites or recipe.is_text),
            "notices": [for_page(each) for each in notices if not each.startswith("No sprites given")],
            "real": self.real.described(generator.classes) if self.real else [],
        }

    def list_sprites(self, draft: Draft) -> dict[str, Any]:
        recipe = Recipe()
        with suppress(SynthdetError):  # a bad value on the other tab must not hide the sprites
            recipe = self._recipe(draft)
        with self.exclusively() as notices:
            return self.sprites.described(recipe) | {"notices": [for_page(each) for each in notices]}

    def save_recipe(self, draft: Draft, name: str, replace: bool) -> str:
        """Returns the command that uses the file."""
        file = self.folders.writable(name)
        if file.suffix.lower() not in (".yaml", ".yml"):
            raise UsageError("End the name in .yaml.")
        if file.exists() and not (file.is_file() and is_signed(file)):
            raise SynthdetError(f"{name} exists and the studio did not write it. Choose another name.")
        if file.exists() and not replace:
            raise ExistsError(f"{name} exists already.")
        text = file_text(draft.preset, differences(self._recipe(draft), draft.preset), file, self.folders.working)
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file, file.parent) as stream:
            stream.write(text)
        return command_line(["synthdet", "generate", "--config", self.folders.spelled(file)])

    def generate(self, draft: Draft, overwrite: bool) -> Job:
        place = self.folders.writable(draft.out)
        out = self.folders.spelled(place)
        if place == self.folders.sprites:
            raise UsageError(f"{draft.out} is the sprites folder. Give the dataset a folder of its own.")
        with self.exclusively():
            if self.job and self.job.is_running:
                raise UsageError("A dataset is being generated. Wait for it, or stop it.")
            recipe = self._recipe(draft)
            generator = self.previews.open(recipe)[1]
            generate = self._generate_words(draft.model_copy(update={"out": out}), recipe)
            report = ["report", out]
            if self.real and self.real.suits_report:
                report += ["--real", str(self.folders.real)]
            order = Order(generate, report, place, draft.out, manifest_of(generator, image_count(generator)))
            self.job = Job(order, overwrite or bool(self.job and self.job.was_replacing(order)))
            return self.job

    def stop_job(self) -> None:
        if self.job:
            self.job.stop()

    def report_of(self, out: str) -> Path | None:
        """It is found by its folder, so that it outlasts its job and a restart."""
        file = self.folders.writable(f"{out}/report.html")
        return file if file.is_file() and is_signed(file) else None

    def _recipe(self, draft: Draft) -> Recipe:
        """While the folder has no sprite, it draws the starter set."""
        recipe = draft.recipe(self.folders.sprites if self.sprites.has_any_in_use() else None)
        self.folders.check_sources(recipe)
        return recipe

    def _values(self, recipe: Recipe) -> dict[str, str]:
        values = flattened(recipe)
        if not (recipe.count or recipe.per_class):
            values["per_class"] = DEFAULT_PER_CLASS
        return {key: setting_text(key, value, self.folders.spelled) for key, value in values.items()}

    def _generate_words(self, draft: Draft, recipe: Recipe) -> list[str]:
        words = ["generate", *arguments(draft.preset, differences(recipe, draft.preset), self.folders.spelled)]
        return words if draft.out == DEFAULT_OUT else [*words, "--out", draft.out]

    def _studio_words(self, draft: Draft, recipe: Recipe) -> list[str]:
        changes = differences(recipe, draft.preset) | {"sprites": None if recipe.is_text else self.folders.sprites}
        words = ["studio", *arguments(draft.preset, changes, self.folders.spelled)]
        return [*words, "--real", self.folders.spelled(self.folders.real)] if self.folders.real else words
