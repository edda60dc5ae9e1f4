"""This server's address, as its users see it."""

from urllib.parse import urlsplit

from fastapi import Request

from maskboard.app.kit.settings import Settings


def server_settings(request: Request) -> Settings:
    settings: Settings = request.app.state.sessions.backend.settings
    return settings


def origin(request: Request) -> str:
    return (server_settings(request).public_url or str(request.base_url)).rstrip("/")


def with_query(request: Request, **params: object) -> str:
    """This request's path and query, with some parameters replaced."""
    return f"{request.url.path}?{request.url.include_query_params(**params).query}"


def local_path(target: str | None) -> str:
    """Where a log-in may lead: a path on this server, and nowhere else."""
    if not target or not target.startswith("/") or target.startswith("//"):
        return "/"
    return target if target.isprintable() and "\\" not in target and not urlsplit(target).netloc else "/"


def client_address(request: Request) -> str:
    return request.client.host if request.client else "unknown"
