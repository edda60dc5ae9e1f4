"""Who may call each route. A path stands for the page and for its API route, unless that is listed too."""

from tests.support.world import ROLES

ANYONE = set(ROLES)
USERS = ANYONE - {"anonymous"}
THE_TEAM = {"member", "organizer", "admin"}
ORGANIZERS = {"organizer", "admin"}
ADMINS = {"admin"}

# CHALLENGE, TRACK, PHASE and SUBMISSION stand for their paths.
TABLE = [
    (
        ANYONE,
        """
        GET / /challenges /protocols /docs /openapi.json /healthz /readyz
        GET /login /signup /reset /reset/{secret}
        GET /login/code /login/sso /login/sso/callback
        POST /login/code /signup/sso
        POST /login /signup /logout /reset /reset/{secret}
        GET /privacy /verify/{secret}
        POST /verify/{secret}
        GET CHALLENGE/invitations/{code}
        GET CHALLENGE CHALLENGE/data CHALLENGE/rules TRACK PHASE PHASE/manifest
        GET PHASE/leaderboard PHASE/leaderboard/history
        GET CHALLENGE/announcements CHALLENGE/announcements.atom CHALLENGE/announcements/{id}
        GET /unsubscribe/{code}
        POST /unsubscribe/{code}
        GET PHASE/leaderboard.csv PHASE/leaderboard.json PHASE/leaderboard.tex
        GET PHASE/interactive PHASE/interactive/curves PHASE/interactive/api/healthcheck
        """,
    ),
    (
        USERS,
        """
        GET /account /account/tokens /account/sessions
        POST /account/password /account/mail /account/tokens /account/tokens/{id}/revoke
        POST /account/sessions/{id}/revoke
        PUT /account/mail
        GET /account/export /account/deletion /account/disclosure
        POST /account/profile /account/verification /account/deletion CHALLENGE/team/byline
        PUT CHALLENGE/team/byline
        PATCH /account
        DELETE /account
        GET /account/second-factor /account/second-factor/app /account/identities
        POST /account/second-factor/app /account/second-factor/secret /account/second-factor/remove
        POST /account/second-factor/recovery-codes /account/identities /account/identities/{id}/unlink
        PUT /account/second-factor
        DELETE /account/tokens/{id} /account/sessions/{id}
        GET PHASE/submissions PHASE/quota
        POST PHASE/submissions PHASE/registration
        GET PHASE/report PHASE/report.pdf CHALLENGE/subscription
        POST PHASE/report PHASE/report/withdraw CHALLENGE/subscription
        PUT CHALLENGE/subscription
        DELETE PHASE/report
        GET CHALLENGE/team /api/v1CHALLENGE/invitations/{code}
        POST CHALLENGE/team CHALLENGE/team/name CHALLENGE/team/invitation CHALLENGE/team/leave
        POST CHALLENGE/team/members/{member} CHALLENGE/team/terms CHALLENGE/invitations/{code}
        PUT CHALLENGE/team/name
        DELETE CHALLENGE/team/members/{member}
        GET PHASE/interactive/api/dataset/samples PHASE/interactive/api/evaluation/report
        GET PHASE/interactive/api/dataset/scribbles/{sequence}/{scribble_idx}
        POST PHASE/interactive/api/evaluation/interaction PHASE/interactive/api/evaluation/finish
        """,
    ),
    (
        THE_TEAM,
        """
        GET SUBMISSION SUBMISSION/file SUBMISSION/analysis SUBMISSION/comparison SUBMISSION/session
        GET SUBMISSION/sequences/{sequence:path} SUBMISSION/sequences/{sequence:path}/frames/{frame}
        POST SUBMISSION SUBMISSION/cancel SUBMISSION/entry SUBMISSION/answers
        PATCH SUBMISSION
        """,
    ),
    (
        ORGANIZERS,
        """
        GET CHALLENGE/settings CHALLENGE/file CHALLENGE/organizers CHALLENGE/tracks CHALLENGE/conversion
        GET TRACK/settings TRACK/phases PHASE/past-results
        POST PHASE/past-results PHASE/past-results/preview PHASE/past-results/undo PHASE/past-results/{id}/zip
        DELETE PHASE/past-results
        POST CHALLENGE/settings CHALLENGE/file CHALLENGE/publish CHALLENGE/unpublish CHALLENGE/settle
        POST CHALLENGE/organizers CHALLENGE/organizers/remove
        POST CHALLENGE/tracks TRACK/settings TRACK/remove TRACK/phases
        PATCH CHALLENGE/settings TRACK/settings PHASE/settings PHASE/truth
        DELETE CHALLENGE/organizers/{name:path} TRACK PHASE PHASE/truth/attributes
        GET PHASE/settings PHASE/truth PHASE/analysis PHASE/leaderboard/attributes
        POST PHASE/settings PHASE/pause PHASE/resume PHASE/reveal PHASE/remove
        POST PHASE/truth PHASE/truth/public PHASE/truth/attributes PHASE/truth/attributes/remove
        GET PHASE/rescore PHASE/rescore/evaluations SUBMISSION/evaluations
        POST PHASE/rescore PHASE/rescore/retry PHASE/rescore/switch PHASE/rescore/discard

        GET CHALLENGE/teams CHALLENGE/teams/{team} CHALLENGE/teams/{team}/merge CHALLENGE/invitations
        POST CHALLENGE/teams CHALLENGE/invitation PHASE/invitation CHALLENGE/teams/{team}/merge
        POST CHALLENGE/teams/{team}/name CHALLENGE/teams/{team}/members
        POST CHALLENGE/teams/{team}/members/{member}
        POST CHALLENGE/teams/{team}/approval PHASE/teams/{team}/approval PHASE/teams/{team}/grant
        POST CHALLENGE/teams/{team}/disqualification SUBMISSION/disqualification
        PUT CHALLENGE/teams/{team}/name CHALLENGE/teams/{team}/approval PHASE/teams/{team}/approval
        PUT PHASE/teams/{team}/grant CHALLENGE/teams/{team}/disqualification SUBMISSION/disqualification
        DELETE CHALLENGE/teams/{team}/members/{member} CHALLENGE/teams/{team}/disqualification
        DELETE SUBMISSION/disqualification
        GET CHALLENGE/participants.csv
        POST CHALLENGE/approvals PHASE/approvals

        GET CHALLENGE/dashboard CHALLENGE/failures CHALLENGE/flags CHALLENGE/audit CHALLENGE/baselines
        POST CHALLENGE/reviews SUBMISSION/retry PHASE/baselines CHALLENGE/baselines/{id}
        PATCH CHALLENGE/baselines/{id}
        GET CHALLENGE/exports CHALLENGE/site.zip PHASE/submissions.csv PHASE/entries.zip
        POST CHALLENGE/archive CHALLENGE/unarchive

        GET PHASE/questions PHASE/reports PHASE/reports.zip
        GET PHASE/teams/{team}/report PHASE/teams/{team}/report.pdf
        POST PHASE/questions PHASE/questions/remove PHASE/questions/up PHASE/teams/{team}/report
        POST CHALLENGE/announcements CHALLENGE/announcements/{id}
        POST CHALLENGE/announcements/{id}/mail CHALLENGE/announcements/{id}/remove
        PUT CHALLENGE/announcements/{id}
        DELETE CHALLENGE/announcements/{id}
        """,
    ),
    (
        ADMINS,  # and, for a new challenge, users whom an admin has allowed
        """
        GET /new-challenge /admin /admin/users /admin/users/{id} /admin/audit /metrics
        POST /new-challenge /challenges /challenge-files /admin/users/{id} /admin/users/{id}/reset-link
        GET /admin/doctor
        POST /challenge-bundles /admin/doctor
        PATCH /admin/users/{id}
        GET /admin/users/{id}/export /admin/users/{id}/deletion
        POST /admin/users/{id}/verification /admin/users/{id}/deletion
        DELETE /admin/users/{id}
        POST /admin/users/{id}/second-factor/remove
        """,
    ),
]
