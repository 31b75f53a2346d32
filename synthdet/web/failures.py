"""Errors as the page gets them: the command line's own message, and the recipe key that each line is about."""

import re
from typing import Any

from flask import Flask
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from synthdet.core.errors import SynthdetError, UsageError, explained
from synthdet.recipe import Recipe
from synthdet.recipe.layers import flattened
from synthdet.web.folders import OutsideError
from synthdet.web.photos import MAX_UPLOAD_BYTES
from synthdet.web.session import ExistsError

Failure = tuple[dict[str, Any], int]
STATUSES = {OutsideError: 403, ExistsError: 409}


def answer_failures(app: Flask) -> None:
    @app.errorhandler(SynthdetError)
    def mendable(error: SynthdetError) -> Failure:
        failure = {"message": str(error), "byKey": _by_key(str(error)), "isUsage": isinstance(error, UsageError)}
        return failure, STATUSES.get(type(error), 422)

    @app.errorhandler(OSError)
    def from_disk(error: OSError) -> Failure:
        return {"message": f"{explained(error)}, then try again."}, 422

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> Failure:
        problem = error.errors()[0]
        return {"message": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"}, 400

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(_: HTTPException) -> Failure:
        return {"message": f"A photo may have {MAX_UPLOAD_BYTES // 10**6} MB, and a recipe 1 MB."}, 413

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Failure:
        return {"message": error.description}, error.code or 500


def _by_key(message: str) -> dict[str, str]:
    """The lines that start with a key, as in `size: ...`, `class_sizes.cat: ...` or `quality would be ignored`."""
    keys, lines = flattened(Recipe()).keys() - {"sprites"}, {}
    for line in message.splitlines():
        start = re.match(r"(?:--set )?([\w.]*)", line)
        if start and (named := [key for key in keys if f"{start[1]}.".startswith(f"{key}.")]):
            lines[named[0]] = line
    return lines
