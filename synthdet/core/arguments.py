"""Checking a public function's arguments against its annotations, so that a wrong one is a `UsageError`."""

import inspect
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import wraps
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from synthdet.core.errors import UsageError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# What may stand for a type, such as NumPy's numbers, and what a message calls it.
_LISTS = (Sequence, np.ndarray), "a list"
_KINDS: dict[object, tuple[Any, str]] = {
    bool: (object, "True or False"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
    os.PathLike: (os.PathLike, "a path"),
    Mapping: (Mapping, "a dict"),
    Iterable: (Iterable, "a list"),
    tuple: _LISTS,
    Sequence: _LISTS,
}


def checked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Only the outer type of each argument is checked. A command's result becomes the path that it stands for."""

    @wraps(function)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        signature, hints = inspect.signature(function), get_type_hints(function)
        for name, parameter in signature.parameters.items():
            if parameter.kind == parameter.VAR_KEYWORD:
                hints |= get_type_hints(get_args(hints.pop(name))[0])  # the TypedDict in its Unpack
        hints.pop("return")
        for name in keywords.keys() - hints.keys():
            other = " Give any other recipe key in `settings`." if "settings" in hints else ""
            (nearest,) = get_close_matches(name, hints, n=1, cutoff=0)
            raise UsageError(f"There is no option `{name}`. Did you mean `{nearest}`?{other}")
        try:
            names = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise UsageError(f"{function.__qualname__}: {error}.") from None
        positional = [
            _checked(name, value, hints.get(name, Any)) for name, value in zip(names, arguments, strict=False)
        ]
        return function(*positional, **{name: _checked(name, value, hints[name]) for name, value in keywords.items()})

    return call


def _checked(name: str, value: object, hint: Any) -> Any:
    if isinstance(value, os.PathLike):
        value = Path(os.fsdecode(value))
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    if int in choices and isinstance(value, float | np.integer) and float(value).is_integer():  # such as 1e3
        value = int(value)
    if int in choices and str not in choices and isinstance(value, str) and value.isdecimal():  # as in sys.argv
        value = int(value)
    is_impossible_path = isinstance(value, str | Path) and "\0" in str(value)
    if is_impossible_path or not any(_fits(value, choice) for choice in choices):
        wanted = " or ".join(dict.fromkeys(_in_words(choice) for choice in choices if choice is not NoneType))
        raise UsageError(f"`{name}` takes {wanted}, not {reprlib.repr(value)}.")
    return value


def _fits(value: object, hint: Any) -> bool:
    kind = get_origin(hint) or hint
    if kind is Literal:
        return isinstance(value, str) and value in get_args(hint)
    return kind is Any or isinstance(value, _KINDS[kind][0] if kind in _KINDS else kind)


def _in_words(hint: Any) -> str:
    kind = get_origin(hint) or hint
    if kind is Literal:
        return " or ".join(get_args(hint))
    return _KINDS[kind][1] if kind in _KINDS else f"a {kind.__name__}"
