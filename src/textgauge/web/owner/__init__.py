"""All that the owner's link reaches. Each module here that has a `router` is part of it."""

import pkgutil
from importlib import import_module

from fastapi import FastAPI

from textgauge.web.pages import new_app
from textgauge.web.state import AppState


def owner_app(state: AppState) -> FastAPI:
    """Return the application behind the owner's link."""
    app = new_app(state, "error.html")
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        if router := getattr(import_module(module.name), "router", None):
            app.include_router(router)
    return app
