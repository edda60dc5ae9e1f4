"""What becomes of an upload's text and answers when its file was sent before."""

from collections.abc import Mapping

from fastapi import Request

from maskboard.app.accounts.dependencies import identify, require_user
from maskboard.app.kit.backend import Db
from maskboard.app.submissions import answers, editing, views
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.schemas import Description, Edit
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.fields import WAS, fingerprint
from maskboard.app.web.pages import parse_form


def add_answers(db: Db, viewer: Viewer, submission: Submission, given: answers.Answers) -> None:
    """Sending the same file again is how many will add an answer that they left out."""
    if fitting := answers.sort_out(submission.phase, given)[0]:
        editing.edit(db, viewer, submission, Edit(answers={**fitting}))


def keep_text(db: Db, request: Request, public_id: str, form: Mapping[str, object]) -> str:
    """Give the earlier submission what was typed this time, and say so. A blank field changes nothing."""
    submission, viewer = views.get_submission(db, require_user(identify(db, request)), public_id)
    typed = parse_form(Description, form).model_dump()
    changes = {name: text for name, text in typed.items() if text and text != getattr(submission, name)}
    message = "Your team sent this very file before. It used no new attempt."
    if changes.keys() - {"method"}:
        message += " It has your new description."
    if "method" in changes:
        message += " It has your new method name"
        message += f", in place of “{submission.method}”." if submission.method else "."
    if answered := _new_answers(db, submission, form):
        message += f" It has your new answer to {', '.join(answered)}."
        changes["answers"] = answered
    elif submission.phase.questions:
        message += " It keeps its own answers, which you can change below."
    if changes:
        editing.edit(db, viewer, submission, Edit(**changes))
    return message


def _new_answers(db: Db, submission: Submission, form: Mapping[str, object]) -> answers.Answers:
    """The form's answers, without those that are there because they are another submission's.

    The page fills in the latest submission's answers, and Back restores those that were typed for it.
    """
    sent = answers.in_fields({name: text for name, text in form.items() if isinstance(text, str)})
    latest = answers.last_given(db, submission.phase, submission.team)
    return {
        key: answer
        for key, answer in answers.sort_out(submission.phase, sent)[0].items()
        if answer not in (submission.answers.get(key), latest.get(key))
        and fingerprint(answer) != form.get(WAS + answers.FIELD + key)
    }
