"""The proxy that the environment names for a server."""

from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

_SPOKEN = ("http", "https", "socks5", "socks5h")


def proxy_for(url: str) -> str | None:
    address, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc):
        return None
    scheme, _, rest = proxy.rpartition("://")
    # GNOME and several VPN programs write socks:// for SOCKS5.
    return f"{'socks5' if scheme == 'socks' else scheme or 'http'}://{rest}"


def proxy_options(url: str) -> dict[str, Any]:
    """The options that httpx2 needs when the environment names a proxy by a scheme that it lacks."""
    named = (proxy for kind, proxy in getproxies().items() if kind in ("http", "https", "all"))
    if all(_is_spoken(proxy) for proxy in named):
        return {}
    proxy = proxy_for(url)
    if proxy and not _is_spoken(proxy):
        raise ValueError(
            f"The environment names a {urlsplit(proxy).scheme} proxy, and Maskboard needs SOCKS5 or HTTP. "
            "Change ALL_PROXY or HTTPS_PROXY, or put the server in NO_PROXY."
        )
    return {"transport": httpx2.HTTPTransport(proxy=proxy)}


def through_proxy(url: str) -> str:
    """Words for a failure to connect. They leave out the proxy's password."""
    proxy = proxy_for(url)
    return f" through the proxy {urlsplit(proxy).netloc.rpartition('@')[2]}" if proxy else ""


def _is_spoken(proxy: str) -> bool:
    return "://" not in proxy or urlsplit(proxy).scheme in _SPOKEN
