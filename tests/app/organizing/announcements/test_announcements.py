from xml.etree import ElementTree

from tests.support.forms import send
from tests.support.samples import PHASE
from tests.support.world import readable

NEWS = "/challenges/davis/announcements"
ATOM = {"": "http://www.w3.org/2005/Atom"}


def test_an_announcement_is_on_the_pages_and_in_the_feed_until_it_is_removed(site):
    site.apply()
    organizer, visitor = site.organizer(), site.anonymous
    organizer.api.post(NEWS, json={"title": "Welcome"})
    new = {"title": "Later <b>deadline</b> \uffff", "text": "Now **Friday**. <i>Really</i> ]]>"}
    posted, repeated = (organizer.api.post(NEWS, json=new) for _ in range(2))
    assert (posted.status_code, repeated.status_code, repeated.json()) == (201, 200, posted.json())
    assert [item["title"] for item in visitor.get(NEWS)["items"]] == [new["title"], "Welcome"]
    for path in ("/challenges/davis", PHASE, f"{PHASE}/leaderboard", NEWS):
        assert "Later &lt;b&gt;deadline" in visitor.browser.get(path).text
    assert "Now <strong>Friday</strong>. &lt;i&gt;" in readable(
        organizer.api.get("/challenges/davis/site.zip")
    )

    feed = visitor.browser.get(f"{NEWS}.atom")
    entry, _ = ElementTree.fromstring(feed.content).findall("entry", ATOM)
    assert feed.headers["content-type"] == "application/atom+xml"
    assert entry.findtext("title", namespaces=ATOM) == "Later <b>deadline</b> \ufffd"
    html = entry.findtext("content", namespaces=ATOM)
    assert html == "<p>Now <strong>Friday</strong>. &lt;i&gt;Really&lt;/i&gt; ]]&gt;</p>\n"
    assert html in visitor.browser.get(entry.find("link", ATOM).get("href")).text

    path = f"{NEWS}/{posted.json()['id']}"
    old_tab = organizer.browser.get(path)
    assert organizer.api.put(path, json=new | {"text": "Saturday."}).json()["edited_at"]
    assert "saved as “Saturday.”" in send(organizer, old_tab, "Save", text="Sunday.").text
    send(organizer, old_tab, "Remove")
    assert visitor.api.get(path).status_code == 404
    assert (
        "Later"
        not in visitor.browser.get("/challenges/davis").text + visitor.browser.get(f"{NEWS}.atom").text
    )


def test_an_organizer_reaches_no_announcement_of_another_challenge(site):
    site.apply()
    site.apply(challenge={"slug": "other"})
    posted = site.organizer().api.post(NEWS, json={"title": "Ours"}).json()
    other = site.organizer("other", challenge="other")
    assert other.api.delete(f"/challenges/other/announcements/{posted['id']}").status_code == 404


def test_without_mail_the_page_says_so_and_nothing_is_posted_as_mailed(site):
    site.apply()
    organizer = site.organizer()
    page = organizer.browser.get(NEWS)
    assert "This server has no mail set up" in page.text
    assert 'name="mail_to"' not in page.text
    assert (
        organizer.api.post(NEWS, json={"title": "News", "mail_to": "all"}).json()["code"] == "mail_not_set_up"
    )
    assert organizer.get(NEWS)["items"] == []
    assert "This server has no mail set up" in send(organizer, page, "Post", title="News").text
    assert [item["mail"] for item in organizer.get(NEWS)["items"]] == [None]
