"""Errors as the page gets them: the message in its own words, and the part of it for each field."""

from collections import defaultdict
from typing import Any

from flask import Flask
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from synthdet.core.errors import SynthdetError, explained
from synthdet.web.folders import OutsideError
from synthdet.web.session import ExistsError
from synthdet.web.sprites_view.photos import MAX_UPLOAD_BYTES, ForgottenError
from synthdet.web.wording import field_of, for_page

Failure = tuple[dict[str, Any], int]
STATUSES = {OutsideError: 403, ExistsError: 409, ForgottenError: 410}


def answer_failures(app: Flask) -> None:
    @app.errorhandler(SynthdetError)
    def fixable(error: SynthdetError) -> Failure:
        failure = {"message": for_page(str(error)), "byKey": _by_field(error)}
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


def _by_field(error: SynthdetError) -> dict[str, str]:
    lines = defaultdict(list)
    for key, line in error.by_key.items():
        lines[field_of(key)].append(for_page(line))
    return {field: "\n".join(own) for field, own in lines.items() if field}
