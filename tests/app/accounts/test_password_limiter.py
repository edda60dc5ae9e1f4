import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

from maskboard.app.accounts import passwords
from maskboard.app.web.limiter import FairLimiter
from tests.support.site import PASSWORD


def test_a_crowd_of_sign_ups_waits_without_holding_up_pages(site, monkeypatch):
    crowd, go = 20, threading.Event()  # more than there are connections
    site.app.state.password_limiter = FairLimiter(at_once=2, waiting_per_sender=crowd)
    monkeypatch.setattr(passwords, "hash_password", lambda _password: go.wait(120) and "!")
    visitor = site.anonymous
    token = visitor.csrf_token()

    def sign_up(number):
        account = {"name": f"team-{number}", "password": PASSWORD}
        if number % 2:
            return visitor.api.post("/signup", json=account).status_code
        form = account | {"csrf_token": token}
        return visitor.browser.post("/signup", data=form, follow_redirects=False).status_code

    with ThreadPoolExecutor(crowd + 2) as pool:
        try:
            answers = [pool.submit(sign_up, number) for number in range(crowd + 2)]
            # Two are turned away only once the whole crowd is waiting.
            assert [early.result() for early in islice(as_completed(answers, 60), 2)] == [429, 429]
            assert visitor.browser.get("/").status_code == 200
            assert (sign_up(100), sign_up(101)) == (429, 429)
        finally:
            go.set()
    statuses = [answer.result() for answer in answers]
    assert (set(statuses), statuses.count(429)) == ({201, 303, 429}, 2)
