"""Loaded by the process that tests fork their servers from. It does once what each would do as it starts."""

import gc
from tempfile import TemporaryDirectory

from fastapi.routing import iter_route_contexts
from sqlalchemy.orm import configure_mappers

from maskboard import serving
from maskboard.app.kit.backend import Backend
from maskboard.app.kit.settings import Settings
from maskboard.app.main import attach, create_app

with TemporaryDirectory() as _folder:
    _backend = Backend(Settings(data_dir=_folder))
    _app = create_app(_backend)
    list(iter_route_contexts(_app.routes))  # FastAPI builds the routes when they are first needed.
    _backend.close()
configure_mappers()
gc.freeze()  # Otherwise each fork's collector would touch, and so copy, all of this.


def _reuse_app(backend):
    if backend.settings.trusted_proxies != _backend.settings.trusted_proxies:
        return create_app(backend)
    attach(_app, backend)
    return _app


serving.create_app = _reuse_app
