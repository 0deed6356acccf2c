"""HTML pages from the templates beside this file. Everything is escaped unless it is `Markup`."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from textgauge.model.version import __version__


def render_page(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("textgauge.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = lambda value, decimals=3: (
        "n/a" if value is None else f"{value:.{decimals}f}"
    )
    return environment.get_template(template).render(version=__version__, **values)
