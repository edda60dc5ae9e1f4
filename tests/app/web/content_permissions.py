"""Who may call the routes of a challenge's further pages and images, and the embedded leaderboard."""

from tests.app.web.permissions import ANYONE, ORGANIZERS

CONTENT = [
    (ANYONE, "GET CHALLENGE/pages/{slug} CHALLENGE/images/{image} PHASE/leaderboard/embed"),
    (ANYONE, "GET PHASE/sample.zip"),
    (
        ANYONE,
        """
        GET CHALLENGE/files CHALLENGE/files/{name} CHALLENGE/overall/{slug} CHALLENGE/overall/{slug}/embed
        GET CHALLENGE/overall/{slug}/leaderboard.csv CHALLENGE/overall/{slug}/leaderboard.json
        GET CHALLENGE/overall/{slug}/leaderboard.tex
        """,
    ),
    (
        ORGANIZERS,
        """
        GET CHALLENGE/pages CHALLENGE/pages/{slug}/edit CHALLENGE/images
        POST CHALLENGE/pages CHALLENGE/pages/{slug}/edit CHALLENGE/pages/{slug}/move
        POST CHALLENGE/pages/{slug}/remove CHALLENGE/images CHALLENGE/images/{image}/remove
        POST CHALLENGE/logo CHALLENGE/logo/remove
        GET CHALLENGE/hosting CHALLENGE/overall
        POST CHALLENGE/files CHALLENGE/files/{name}/edit CHALLENGE/files/{name}/remove
        POST CHALLENGE/overall CHALLENGE/overall/{slug}/remove
        PATCH CHALLENGE/pages/{slug} CHALLENGE/files/{name}
        DELETE CHALLENGE/files/{name} CHALLENGE/pages/{slug} CHALLENGE/images/{image}
        """,
    ),
]
