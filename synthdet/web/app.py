"""The addresses that the page calls. Each hands its request to the session."""

import mimetypes
from pathlib import Path
from typing import Any, TypeVar

from flask import Blueprint, Flask, Response, abort, request, send_file
from pydantic import BaseModel
from werkzeug.serving import WSGIRequestHandler

from synthdet import show
from synthdet.core.yaml_text import MAX_BYTES
from synthdet.web.access.guard import guard
from synthdet.web.failures import answer_failures
from synthdet.web.recipe_view.draft import DEFAULT_OUT, Draft
from synthdet.web.session import Session
from synthdet.web.sprites_view.photos import MAX_UPLOAD_BYTES, Selection

Json = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)


class SaveRecipe(Draft):
    name: str
    replace: bool = False


class Generate(Draft):
    overwrite: bool = False


class RemoveSprite(BaseModel):
    name: str
    removed: bool


class MoveSprites(BaseModel):
    names: list[str]
    label: str


class SaveSprite(Selection):
    label: str


class QuietHandler(WSGIRequestHandler):
    def log(self, *_: Any) -> None:
        """A line for each request would bury the address."""


def create_app(session: Session, token: str) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say otherwise
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config["MAX_CONTENT_LENGTH"] = MAX_BYTES
    guard(app, token)
    answer_failures(app)
    for routes in (_page_routes, _recipe_routes, _job_routes, _sprite_routes, _photo_routes):
        blueprint = Blueprint(routes.__name__, __name__)
        routes(blueprint, session)
        app.register_blueprint(blueprint, url_prefix=f"/{token}")
    return app


def _body(kind: type[Model]) -> Model:
    return kind.model_validate_json(request.get_data())


def _page_routes(routes: Blueprint, session: Session) -> None:
    @routes.get("/")
    def page() -> Response:
        return send_file("static/index.html")

    @routes.get("/theme.css")
    def theme() -> Response:
        return send_file(Path(show.__file__).with_name("theme.css"))

    @routes.get("/setup")
    def setup() -> Json:
        return session.setup()


def _recipe_routes(routes: Blueprint, session: Session) -> None:
    @routes.post("/previews")
    def preview() -> Json:
        return session.preview(_body(Draft))

    @routes.get("/previews/<int:number>/<int:index>")
    def generated_image(number: int, index: int) -> Json:
        with session.exclusively():
            return session.previews.image(number, index, request.args.get("width", type=int))

    @routes.get("/real/<int:number>")
    def real_image(number: int) -> Response:
        return Response(session.real.picture(number), mimetype="image/webp") if session.real else abort(404)

    @routes.post("/recipe-file")
    def save_recipe() -> Json:
        given = _body(SaveRecipe)
        return {"command": session.save_recipe(given, given.name, given.replace)}


def _job_routes(routes: Blueprint, session: Session) -> None:
    @routes.get("/job")
    def status() -> Json:
        return session.job.status() if session.job else {"state": "idle"}

    @routes.post("/job")
    def start() -> Json:
        given = _body(Generate)
        return session.generate(given, given.overwrite).status()

    @routes.post("/job/stop")
    def stop() -> Json:
        session.stop_job()
        return status()

    @routes.get("/report")
    def report() -> Response:
        file = session.report_of(request.args.get("out", DEFAULT_OUT))
        if not file:
            abort(404, "There is no report yet. Generate a dataset first.")
        response = send_file(file)
        response.headers["Content-Security-Policy"] = "sandbox allow-scripts"  # it has its own policy for the rest
        return response


def _sprite_routes(routes: Blueprint, session: Session) -> None:
    @routes.post("/sprites")
    def list_sprites() -> Json:
        return session.list_sprites(_body(Draft))

    @routes.get("/sprites/<digest>")
    def thumbnail(digest: str) -> Response:
        response = Response(session.sprites.thumbnail(digest), mimetype="image/webp")
        response.headers["Cache-Control"] = "private, max-age=3600"  # the address changes when the picture does
        return response

    @routes.post("/removed")
    def remove_or_restore() -> Json:
        given = _body(RemoveSprite)
        with session.exclusively():
            session.classes.set_removed(given.name, given.removed)
        return {}

    @routes.post("/moves")
    def move() -> Json:
        request.max_content_length = MAX_UPLOAD_BYTES  # a class may have more names than a recipe has room for
        given = _body(MoveSprites)
        with session.exclusively():
            return {"names": session.classes.move(given.names, given.label)}


def _photo_routes(routes: Blueprint, session: Session) -> None:
    @routes.post("/photos")
    def upload() -> Json:
        request.max_content_length = MAX_UPLOAD_BYTES
        return session.photos.add(request.args.get("name", ""), request.get_data())

    @routes.get("/photos/<photo_id>")
    def photo(photo_id: str) -> Response:
        return Response(session.photos.picture(photo_id), mimetype="image/webp")

    @routes.get("/photos/<photo_id>/file")
    def photo_file(photo_id: str) -> Response:
        return Response(session.photos.file(photo_id), mimetype="application/octet-stream")

    @routes.post("/photos/<photo_id>/encoding")
    def encode(photo_id: str) -> Json:
        session.photos.encode(photo_id)
        return {}

    @routes.post("/photos/<photo_id>/mask")
    def mask(photo_id: str) -> Json:
        return session.photos.mask(photo_id, _body(Selection))

    @routes.post("/photos/<photo_id>/sprites")
    def save_sprite(photo_id: str) -> Json:
        given = _body(SaveSprite)
        cut = session.photos.cut(photo_id, given)
        with session.exclusively():
            return session.classes.add(cut, given.label)._asdict()
