"""Routers are found by themselves, so nothing may depend on their order or on their modules."""

from itertools import combinations

from tests.support.world import routes


def can_match_one_address(first, second):
    first, second = first.split("/"), second.split("/")
    return len(first) == len(second) and all(
        one == other or one.startswith("{") or other.startswith("{")
        for one, other in zip(first, second, strict=True)
    )


def test_no_route_shadows_another(site):
    assert can_match_one_address("/challenges/new", "/challenges/{challenge}")
    pairs = combinations(routes(site.app), 2)
    assert [(a, b) for a, b in pairs if a[0] == b[0] and can_match_one_address(a[1], b[1])] == []


def test_no_schema_is_named_after_its_module(site):
    """FastAPI does that to two classes of one name, and generated clients then change when a file moves."""
    schemas = site.anonymous.browser.get("/openapi.json").json()["components"]["schemas"]
    assert [name for name in schemas if "__" in name] == []
