from fastapi import APIRouter
from pydantic import BaseModel, Field

from maskboard.app.web.paging import Items
from maskboard.scoring.protocols import BENCHMARKS, describe

router = APIRouter(tags=["Challenges"])


class ProtocolOut(BaseModel):
    name: str
    title: str
    summary: str
    official: bool = Field(description="Whether its figures are those of its authors' own scorer.")
    unofficial_because: str | None
    columns: list[str] = Field(description="Its global scores. A track's `columns` and `rank_by` name these.")
    ranked_by: str


@router.get("/protocols")
async def list_protocols() -> Items[ProtocolOut]:
    """Every protocol that a track can have."""
    return Items(items=[ProtocolOut(**describe(benchmark)) for benchmark in BENCHMARKS.values()], next=None)
