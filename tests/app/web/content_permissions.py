"""Who may call the routes of a challenge's further pages and images, and the embedded leaderboard."""

from tests.app.web.permissions import ANYONE, ORGANIZERS

CONTENT = [
    (ANYONE, "GET CHALLENGE/pages/{slug} CHALLENGE/images/{image} PHASE/leaderboard/embed"),
    (ANYONE, "GET PHASE/sample.zip"),
    (
        ORGANIZERS,
        """
        GET CHALLENGE/pages CHALLENGE/pages/{slug}/edit CHALLENGE/images
        POST CHALLENGE/pages CHALLENGE/pages/{slug}/edit CHALLENGE/pages/{slug}/move
        POST CHALLENGE/pages/{slug}/remove CHALLENGE/images CHALLENGE/images/{image}/remove
        POST CHALLENGE/logo CHALLENGE/logo/remove
        PATCH CHALLENGE/pages/{slug}
        DELETE CHALLENGE/pages/{slug} CHALLENGE/images/{image}
        """,
    ),
]
