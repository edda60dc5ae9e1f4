"""Lists, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request
from pydantic import BaseModel, Field
from sqlalchemy import Select

from maskboard.app.kit.backend import Db
from maskboard.app.web.urls import origin, with_query

T = TypeVar("T")


class Items(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="The URL of the next page, if there is one.")


@dataclass
class Paging:
    request: Request
    offset: int
    limit: int
    has_more: bool = False

    def fetch(self, db: Db, query: Select[T]) -> Sequence[T]:
        rows = db.scalars(query.offset(self.offset).limit(self.limit + 1)).all()
        self.has_more = len(rows) > self.limit
        return rows[: self.limit]

    def items(self, items: list[T]) -> Items[T]:
        return Items(items=items, next=self.next_url)

    @property
    def next_path(self) -> str | None:
        return with_query(self.request, offset=self.offset + self.limit) if self.has_more else None

    @property
    def previous_path(self) -> str | None:
        return with_query(self.request, offset=max(self.offset - self.limit, 0)) if self.offset else None

    @property
    def next_url(self) -> str | None:
        return self.next_path and origin(self.request) + self.next_path


async def _paging(
    request: Request,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Paging:
    return Paging(request, offset, limit)


PagingDep = Annotated[Paging, Depends(_paging)]
