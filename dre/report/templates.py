"""Render the templates in `assets/`, with users' text escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_LOADER = PackageLoader("dre.report", "assets")
_ENVIRONMENT = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined)


def render(template: str, **values: object) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


def asset(name: str) -> str:
    return _LOADER.get_source(_ENVIRONMENT, name)[0]
