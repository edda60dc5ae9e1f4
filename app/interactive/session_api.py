"""The calls of a session, at the paths that `davisinteractive` joins onto its `host`."""

import json
from typing import Annotated

import anyio
from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import JSONResponse

from maskboard.app.interactive import closing, interactions, referee, service, views
from maskboard.app.interactive.models import Session
from maskboard.app.interactive.schemas import InteractionIn, ReportOut, SamplesOut, ScribbleOut, SummaryOut
from maskboard.app.interactive.slots import slots_of
from maskboard.app.interactive.wire import MAX_BODY_BYTES, CallerDep, ClientRoute, parse_move
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.files import StoredFile
from maskboard.app.submissions.schemas import Description
from maskboard.app.teams.dependencies import PhaseAddressDep
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.middleware import allow_body
from maskboard.app.web.pages import parse_form
from maskboard.app.web.paths import PHASE

router = APIRouter(prefix=PHASE + "/interactive/api", route_class=ClientRoute)

# A declared body would be read before authentication.
_BODY = {"required": True, "content": {"application/json": {"schema": InteractionIn.model_json_schema()}}}


@router.get("/healthcheck")
async def session_healthcheck(_address: PhaseAddressDep) -> dict[str, str]:
    """Sent without keys, so it is answered alike for every address, a draft's included."""
    return {"status": "ok"}


@router.get("/dataset/samples")
async def open_session(
    caller: CallerDep, method: Annotated[str, Query()] = "", description: Annotated[str, Query()] = ""
) -> SamplesOut:
    """Open a session: its samples, the seconds that one has for each object, and its interactions."""

    def work(db: Db) -> SamplesOut:
        phase, viewer = caller.look_up(db)
        about = parse_form(Description, {"method": method, "description": description})
        session = service.open_session(db, phase, viewer, caller.key, about)
        return [
            [*service.samples_of(session.truth)],
            session.max_seconds_per_object,
            session.max_interactions,
        ]

    return await caller.pool.run(work)


@router.get("/dataset/scribbles/{sequence}/{scribble_idx}", response_model=ScribbleOut)
async def get_starting_scribble(
    request: Request, caller: CallerDep, sequence: str, scribble_idx: Annotated[int, Path(ge=0, le=10**6)]
) -> Response:
    """A sample's first scribble. Its clock starts at the first time that you fetch it."""
    sample, slots = (sequence, scribble_idx), slots_of(request)

    def find(_db: Db, session: Session, viewer: Viewer) -> tuple[int, StoredFile]:
        service.require_sample(session, sample)
        return viewer.require_user().id, session.truth.file

    user_id, file = await caller.in_session(find)
    with slots.admit(user_id):
        answer = await slots.compute(
            user_id, lambda: JSONResponse(referee.starting_scribble(caller.pool.backend, file, sample))
        )
    await caller.in_session(lambda db, session, viewer: service.start_sample(db, session, viewer, sample))
    return answer


@router.post("/evaluation/interaction", response_model=ScribbleOut, openapi_extra={"requestBody": _BODY})
async def interact(request: Request, caller: CallerDep) -> Response:
    """Have masks scored, and get the next scribble. The session's first uses one of your team's attempts."""
    slots = slots_of(request)
    user_id = await caller.in_session(lambda _db, _session, viewer: viewer.require_user().id)
    with slots.admit(user_id):
        allow_body(request, MAX_BODY_BYTES)
        body = await request.body()
        arrived_at = utcnow()
        move = await slots.compute(user_id, lambda: parse_move(body, arrived_at))
        task = await caller.in_session(
            lambda db, session, viewer: interactions.prepare(db, session, viewer, move)
        )
        if not isinstance(task, interactions.PendingTurn):
            return JSONResponse(task)
        result = await slots.compute(user_id, lambda: referee.judge(caller.pool.backend, task))
        return JSONResponse(
            await caller.in_session(
                lambda db, session, viewer: interactions.record(db, session, viewer, task, result)
            )
        )


@router.get("/evaluation/report", response_model=ReportOut)
async def get_session_report(request: Request, caller: CallerDep) -> Response:
    """The scored interactions so far: by frame, by object or without scores, as the phase allows."""
    slots = slots_of(request)
    user_id, report = await caller.in_session(
        lambda db, session, viewer: (viewer.require_user().id, views.report(db, session, viewer))
    )

    def write() -> Response:
        # Encode one column at a time, because `dumps` holds the GIL until it returns.
        parts = (f'"{name}":{json.dumps(column)}' for name, column in report.columns().items())
        return Response("{" + ",".join(parts) + "}", media_type="application/json")

    with slots.admit(user_id):
        if report.is_final:
            return await slots.compute(user_id, write)
        return await anyio.to_thread.run_sync(write)  # it is small, and a wait would be on the team's clock


@router.post("/evaluation/finish", response_model=SummaryOut)
async def finish_session(caller: CallerDep) -> SummaryOut | None:
    """Close the session, and have it scored on what it did."""

    def work(db: Db, session: Session, viewer: Viewer) -> SummaryOut | None:
        closing.finish(db, session)
        return views.present_summary(session, viewer)

    return await caller.in_session(work)
