"""HTML pages from a package's templates. Everything is escaped unless it is `Markup`."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from textgauge.model.errors import plural
from textgauge.model.version import __version__


def templates(package: str) -> Environment:
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = lambda value, decimals=3: (
        "n/a" if value is None else f"{value:.{decimals}f}"
    )
    environment.filters["count_of"] = lambda count, noun="": plural(count, noun) if noun else f"{count:,}"
    return environment


def render_page(template: str, **values: object) -> str:
    return templates("textgauge.report").get_template(template).render(version=__version__, **values)
