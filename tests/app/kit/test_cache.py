import os
import time

import pytest

from maskboard.app.kit import cache


def add(site, name, *, age, size=100):
    path = cache.cached(site.backend, name, lambda path: path.write_bytes(bytes(size)))
    os.utime(path, (time.time() - age,) * 2)
    return path


def names(site):
    return {path.name for path in site.settings.cache_dir.iterdir()}


def test_the_least_recently_used_go_first(make_site):
    site = make_site(cache_bytes=350)
    for name, age in {"oldest": 3000, "older": 2000, "old": 1000}.items():
        add(site, name, age=age)

    cache.cached(site.backend, "oldest", lambda _path: pytest.fail("it is already there"))
    add(site, "new", age=0)

    assert names(site) == {"oldest", "old", "new"}


def test_what_a_long_run_reads_is_spared(make_site):
    site = make_site(cache_bytes=1)
    cache.mark_in_use(site.backend, [add(site, "in-use", age=1000)])
    add(site, "idle", age=1000)

    cache.trim(site.backend)

    assert names(site) == {"in-use"}


def test_a_half_made_file_is_not_kept(site):
    def make(path):
        path.write_bytes(b"half")
        raise OSError

    with pytest.raises(OSError):
        cache.cached(site.backend, "name", make)

    assert names(site) == set()
    assert list(site.settings.scratch_dir.iterdir()) == []
