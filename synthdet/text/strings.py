"""What lines say: strings from a pattern or a word list, or characters at random."""

import re
from collections import defaultdict
from pathlib import Path
from random import Random
from unicodedata import bidirectional

from rstr.xeger import Xeger

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.files import composed, text_lines
from synthdet.recipe import Recipe
from synthdet.recipe.characters import DEFAULT_CHARS, MAX_LINE, stands_alone, unfolded

TRIALS = 4000  # strings drawn from a pattern, to learn its characters
MOST_REPEATS = 8  # of * and +


class Strings:
    def __init__(self, recipe: Recipe) -> None:
        self._pattern, self._length = recipe.pattern, recipe.text.length or ((5, 8) if recipe.templates else (1, 1))
        self._known = _words(recipe.words) if recipe.words else _trials(recipe.pattern) if recipe.pattern else []
        self._holding: dict[str, list[str]] = defaultdict(list)
        for string in self._known:
            for letter in set(string) - {" "}:
                self._holding[letter].append(string)

        origin = recipe.words or "pattern"
        said = sorted(letter for letter in self._holding if letter.isalnum())
        if recipe.pattern and not recipe.chars and sum(len(self._holding[each]) == 1 for each in said) > 2:
            raise UsageError(
                "pattern: some of its characters are too rare to be found by trying. List all with --chars."
            )
        self.characters = unfolded(recipe.chars or DEFAULT_CHARS) if recipe.chars or not self._known else said
        """Those that are labelled."""
        self._labelled = frozenset(self.characters)
        self.separators = sorted(self._holding.keys() - self._labelled)
        for letter in sorted(self._holding):
            gives = f"{origin}: {self._holding[letter][0]!r} holds {letter!r}"
            if not stands_alone(letter):
                raise SynthdetError(f"{gives}, which cannot be drawn on its own. Take it out.")
            if letter.isalnum() and letter not in self._labelled:
                raise SynthdetError(f"{gives}, which would have no label. --chars must list every letter and digit.")
        if self._known and self._labelled.isdisjoint(self._holding):
            raise SynthdetError(f"{origin} gives no letter or digit. Name the characters to label with --chars.")
        self._known = [string for string in self._known if not self._labelled.isdisjoint(string)]
        self.are_lines = bool(self._known) or self._length[1] > 1
        if self.are_lines and (odd := [each for each in self.characters if bidirectional(each) in ("R", "AL")]):
            raise SynthdetError(
                f"{odd[0]!r} is read from right to left, and lines are not. Use it alone, with --chars."
            )

    def is_labelled(self, letter: str) -> bool:
        return letter in self._labelled

    def sample(self, rng: Random, character: str) -> str:
        """A string that holds `character`, if any can."""
        if not self._known:
            letters = [rng.choice(self.characters) for _ in range(rng.randint(*self._length))]
            letters[rng.randrange(len(letters))] = character
            return "".join(letters)
        for _ in range(4 if self._pattern else 0):
            string = Xeger(rng, star_plus_limit=MOST_REPEATS).xeger(self._pattern or "")
            for place in rng.sample(range(len(string)), len(string)):
                changed = string[:place] + character + string[place + 1 :]
                if re.fullmatch(self._pattern or "", changed) and self._can_draw(changed):
                    return changed
        return rng.choice(self._holding.get(character) or self._known)

    def _can_draw(self, string: str) -> bool:
        """A rare branch of the pattern may hold what no trial showed."""
        is_known = (letter in self._labelled or letter in self._holding or letter == " " for letter in string)
        return len(string) <= MAX_LINE and all(is_known)


def _words(file: Path) -> list[str]:
    if not file.is_file():
        raise SynthdetError(f"words: {file} is not a file. Give a text file with one string a line.")
    words = [re.sub(r"[^\S\t]+", " ", composed(line)).strip() for line in text_lines(file)]
    for number, word in enumerate(words, 1):
        if len(word) > MAX_LINE:
            raise SynthdetError(f"{file}, line {number} is over {MAX_LINE} characters. Put one string on each line.")
    if not any(words):
        raise SynthdetError(f"{file} is empty. Put one string on each line.")
    return list(filter(None, words))


def _trials(pattern: str) -> list[str]:
    maker, strings = Xeger(Random(0), star_plus_limit=MOST_REPEATS), []
    for _ in range(TRIALS):
        try:
            string = maker.xeger(pattern)
        except ValueError:
            raise UsageError(f"pattern: a count of over {MOST_REPEATS} needs an upper end, as in {{10,12}}.") from None
        except (KeyError, IndexError):
            raise UsageError("pattern: use only characters, [sets], (groups), | and counts.") from None
        if len(string) > MAX_LINE:
            raise UsageError(f"pattern: it gives strings of over {MAX_LINE} characters. Lower its counts.")
        if re.fullmatch(pattern, string):  # the library does not heed a look-ahead
            strings.append(string)
    if not strings:
        raise UsageError("pattern: no string could be made to match it. Leave out its look-aheads.")
    return strings
