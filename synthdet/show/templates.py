"""Filling in the HTML pages that lie beside this file."""

import jinja2

from synthdet.core.system.files import SIGNATURE


def rendered(template: str, **values: object) -> str:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("synthdet.show", "."), autoescape=True, trim_blocks=True)
    page = pages.get_template(template).render(signature=SIGNATURE.decode(), **values)
    return page.encode(errors="replace").decode()  # a file name may be invalid text
