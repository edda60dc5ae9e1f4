"""Who may call the tus routes. An upload itself answers only its own user, which test_tus.py holds."""

from tests.app.web.permissions import ANYONE, ORGANIZERS, THE_TEAM, USERS

UPLOADS = [
    (ANYONE, "OPTIONS PHASE/uploads"),
    (
        USERS,
        """
        GET PHASE/uploads
        POST PHASE/uploads PHASE/uploads/{upload}
        PATCH PHASE/uploads/{upload}
        DELETE PHASE/uploads/{upload}
        """,
    ),
    (THE_TEAM, "GET SUBMISSION/again"),
    (ORGANIZERS, "GET CHALLENGE/storage"),
]
