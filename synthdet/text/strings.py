"""What lines say: strings from a pattern or a word list, or characters at random."""

import re
from collections import defaultdict
from pathlib import Path
from random import Random
from unicodedata import bidirectional

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.system.files import nfc, text_lines
from synthdet.recipe import Recipe
from synthdet.recipe.characters import DEFAULT_CHARS, MAX_LINE, MAX_ROWS, expand_ranges, stands_alone
from synthdet.text.pattern import Pattern
from synthdet.text.plates import in_plate_format

TEMPLATE_LENGTHS = 5, 8  # of random strings on a template, as on most licence plates
MOST_SEEN_ONCE = 2  # if more of a pattern's characters show in only one example, others have not shown at all
PATTERN_TRIES = 4  # fresh strings that a character is tried in, before an example that holds it is reused
_BLANKS = frozenset(" \n")


class Strings:
    def __init__(self, recipe: Recipe) -> None:
        default_lengths = TEMPLATE_LENGTHS if recipe.templates else (1, 1)
        self._lengths = recipe.text.length or default_lengths
        self._pattern = Pattern(recipe.pattern) if recipe.pattern else None
        self._examples: list[str] = []
        if recipe.words:
            self._examples = _read_words(recipe.words)
        elif self._pattern:
            self._examples = self._pattern.examples()
        self._examples_with: dict[str, list[str]] = defaultdict(list)
        for string in self._examples:
            for letter in set(string) - _BLANKS:
                self._examples_with[letter].append(string)

        self.characters = self._classes(recipe)
        """Those that are labelled."""
        self._labelled = frozenset(self.characters)
        self._letters = "".join(each for each in self.characters if each.isascii() and each.isalpha())
        self._digits = "".join(each for each in self.characters if each.isascii() and each.isdigit())
        self._plate_formats = 0 if recipe.words else recipe.text.plate_formats
        self.separators = sorted(self._examples_with.keys() - self._labelled)
        self.are_lines = recipe.has_lines
        self._check(origin=str(recipe.words or "pattern"))
        self._examples = [string for string in self._examples if not self._labelled.isdisjoint(string)]

    def is_labelled(self, letter: str) -> bool:
        return letter in self._labelled

    def sample(self, rng: Random, character: str) -> list[str]:
        """The rows of a string that holds `character`, if any can."""
        string = self._any_with(rng, character)
        if self._plate_formats and rng.random() < self._plate_formats:
            plate = in_plate_format(string, character, self._letters, self._digits, rng)
            if plate and (not self._pattern or self._pattern.matches(plate)):
                string = plate
        return _rows_of(string)

    def _any_with(self, rng: Random, character: str) -> str:
        if not self._examples:
            letters = [rng.choice(self.characters) for _ in range(rng.randint(*self._lengths))]
            letters[rng.randrange(len(letters))] = character
            return "".join(letters)
        if self._pattern:
            for _ in range(PATTERN_TRIES):
                string = self._pattern.sample(rng)
                for place in rng.sample(range(len(string)), len(string)):
                    changed = string[:place] + character + string[place + 1 :]
                    if self._can_draw(changed) and self._pattern.matches(changed):
                        return changed
        return rng.choice(self._examples_with.get(character) or self._examples)

    def _classes(self, recipe: Recipe) -> list[str]:
        if recipe.chars or not self._examples:
            return expand_ranges(recipe.chars or DEFAULT_CHARS)
        found = sorted(letter for letter in self._examples_with if letter.isalnum())
        seen_once = [letter for letter in found if len(self._examples_with[letter]) == 1]
        if self._pattern and len(seen_once) > MOST_SEEN_ONCE:
            raise UsageError("pattern: some of its characters are too rare to find by sampling. List all with --chars.")
        return found

    def _check(self, origin: str) -> None:
        for letter, examples in sorted(self._examples_with.items()):
            where = f"{origin}: {examples[0]!r} contains {letter!r}"
            if not stands_alone(letter):
                raise SynthdetError(f"{where}, which cannot be drawn on its own. Remove it.")
            if letter.isalnum() and letter not in self._labelled:
                raise SynthdetError(f"{where}, which would have no label. List every letter and digit in --chars.")
        if tall := [string for string in self._examples if len(_rows_of(string)) > MAX_ROWS]:
            raise SynthdetError(
                f"{origin}: {tall[0]!r} has over {MAX_ROWS} rows. Give a string one line break at most."
            )
        if self._examples and self._labelled.isdisjoint(self._examples_with):
            raise SynthdetError(f"{origin} gives no letter or digit. Name the characters to label with --chars.")
        right_to_left = [letter for letter in self.characters if bidirectional(letter) in ("R", "AL")]
        if self.are_lines and right_to_left:
            raise SynthdetError(
                f"{right_to_left[0]!r} is written from right to left, and synthdet sets lines only from left to right. "
                "Generate single characters instead, with --config glyphs and --chars."
            )

    def _can_draw(self, string: str) -> bool:
        """A rare branch of the pattern may hold a character that no example showed."""
        is_known = (letter in self._labelled or letter in self._examples_with or letter in _BLANKS for letter in string)
        return len(string) <= MAX_LINE and all(is_known)


def _rows_of(string: str) -> list[str]:
    return [row.strip() for row in string.split("\n") if row.strip()]


def _read_words(file: Path) -> list[str]:
    if not file.is_file():
        raise SynthdetError(f"words: {file} is not a file. Give a text file with one string on each line.")
    words = [re.sub(r"[^\S\t]+", " ", nfc(line)).strip() for line in text_lines(file)]
    for number, word in enumerate(words, 1):
        if len(word) > MAX_LINE:
            raise SynthdetError(f"{file}, line {number} is over {MAX_LINE} characters. Put one string on each line.")
    if not any(words):
        raise SynthdetError(f"{file} is empty. Put one string on each line.")
    return [word.replace(r"\n", "\n") for word in words if word]
