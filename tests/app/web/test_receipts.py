from base64 import urlsafe_b64decode

from sqlalchemy import select, update

from maskboard.app.web.receipts import FormReceipt, SentForm


def test_a_kept_answer_is_read_only_with_its_own_form(site):
    form, other = SentForm(b"/account/tokens form_key=1"), SentForm(b"/account/tokens form_key=2")
    with site.db() as db:
        assert form.claim(db)
        form.record(db, b"mb_secret")
        assert form.answer(db) == b"mb_secret"
        assert b"mb_secret" not in urlsafe_b64decode(db.scalar(select(FormReceipt.sealed_answer)))

        db.execute(update(FormReceipt).values(key=other.key))
        assert other.answer(db) is None
        assert not other.claim(db)
