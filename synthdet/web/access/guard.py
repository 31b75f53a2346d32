"""Keeping out other sites that are open in the same browser, and other users of this machine.

Every address starts with a secret token. A cookie would not do, since a browser sends it to every port of a host.

The token outlasts a run, and another user may take the port while the studio is stopped. So the page sends the token
only after the server has proved that it knows it already.
"""

import hmac
import re
import secrets

from flask import Flask, Response, abort, request

LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, so that an SSH tunnel works
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: Flask, token: str) -> None:
    @app.before_request
    def refuse_strangers() -> None:
        host = request.headers.get("Host", "")
        if not LOOPBACK.fullmatch(host):  # another site's name can be made to point at this machine
            abort(403, "The studio answers only at 127.0.0.1.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "The studio answers only its own page.")
        has_token = secrets.compare_digest(request.path.split("/")[1].encode(), token.encode())
        if not (has_token or request.endpoint == "proof"):
            abort(403, "Open the whole address that `synthdet studio` printed.")

    @app.get("/proof/<challenge>")
    def proof(challenge: str) -> list[int]:
        return list(hmac.digest(token.encode(), challenge.encode(), "sha256"))

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response
