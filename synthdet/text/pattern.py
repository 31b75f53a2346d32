"""Strings from the user's regular expression, which may take exponential time to expand or to match."""

from functools import lru_cache
from random import Random
from time import thread_time
from typing import Any

import regex  # unlike `re`, it can give up on a match
from rstr.xeger import Xeger

from synthdet.core.errors import UsageError
from synthdet.recipe.characters import MAX_LINE

EXAMPLES = 4000  # enough to show every character of a pattern that has a few hundred
MOST_REPEATS = 8  # of * and +
MOST_STEPS = 4 * MAX_LINE  # through repeats, for one string; a sound pattern needs one or two for each character
MATCHING_SECONDS = 1  # of CPU time for all the examples; a sound pattern needs a few hundredths

_TOO_LONG = f"pattern: it gives strings of over {MAX_LINE} characters. Lower its repeat counts."
_TOO_SLOW = "pattern: its repeats are nested or overlap, which takes too long. Write A* in place of (A*)* or (A|AA)*."


class Pattern:
    def __init__(self, expression: str) -> None:
        self._expression = expression
        try:
            self._compiled = regex.compile(expression)
        except (regex.error, RecursionError) as error:
            raise UsageError(f"pattern: not a regular expression ({error}).") from None

    def sample(self, rng: Random) -> str:
        """The string may not match, as the library takes no account of look-aheads."""
        return _Expander(rng, star_plus_limit=MOST_REPEATS).xeger(self._expression)

    def matches(self, string: str) -> bool:
        try:
            # Holding the GIL keeps the work of other threads off the clock.
            return bool(self._compiled.fullmatch(string, timeout=MATCHING_SECONDS, concurrent=False))
        except TimeoutError:
            raise UsageError(_TOO_SLOW) from None

    def examples(self) -> list[str]:
        """Matching strings, the same on every call. A pattern that cannot be used is refused here."""
        rng, strings, seconds = Random(0), [], 0.0
        for _ in range(EXAMPLES):
            string = self._bounded_sample(rng)
            started = thread_time()
            if self.matches(string):
                strings.append(string)
            self.matches(string + "\0")  # the slowest case is a string that fails at its very end
            seconds += thread_time() - started
            if seconds > MATCHING_SECONDS:
                raise UsageError(_TOO_SLOW)
        if not strings:
            raise UsageError("pattern: no string could be made to match it. Leave out its look-aheads and anchors.")
        return strings

    def _bounded_sample(self, rng: Random) -> str:
        try:
            string = _BoundedExpander(rng, star_plus_limit=MOST_REPEATS).xeger(self._expression)
        except ValueError:
            raise UsageError(f"pattern: a count of over {MOST_REPEATS} needs an upper end, as in {{10,12}}.") from None
        except (KeyError, IndexError, RecursionError):
            raise UsageError("pattern: use only characters, [sets], (groups), | and repeat counts.") from None
        if len(string) > MAX_LINE:
            raise UsageError(_TOO_LONG)
        return string


class _Expander(Xeger):
    """The library lists a set afresh for each character, which takes minutes for a range of Chinese."""

    def _handle_in(self, value: Any) -> Any:
        return self._random.choice(_members(tuple(value)))


@lru_cache(256)
def _members(character_set: tuple[Any, ...]) -> Any:
    class KeepsAll(Random):
        def choice(self, members: Any) -> Any:
            return members

    return Xeger(KeepsAll())._handle_in(character_set)


class _BoundedExpander(_Expander):
    """For one string. It stops early where nested repeats or back-references would multiply without end."""

    _steps = 0

    def _handle_state(self, state: Any) -> Any:
        piece = super()._handle_state(state)
        if len(piece) > MAX_LINE:
            raise UsageError(_TOO_LONG)
        return piece

    def _handle_repeat(self, start_range: int, end_range: int, value: str) -> str:
        self._steps += 1 + start_range
        if self._steps > MOST_STEPS:
            raise UsageError(f"pattern: its nested repeats multiply past a line's {MAX_LINE} characters. Lower them.")
        return super()._handle_repeat(start_range, end_range, value)
