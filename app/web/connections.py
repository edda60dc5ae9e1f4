"""Close connections that have fallen silent outside a request. `Guard` watches those inside one."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class ClosingWhenSilent(HttpToolsProtocol):
    """uvicorn's HTTP protocol, with a keep-alive timer that runs whenever no request is in progress.

    uvicorn starts that timer only at the end of an answer, and any byte stops it for good.
    So a client that sends nothing, half its headers or more of a refused upload would stay for ever.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._start_timer()

    def _start_timer(self) -> None:
        if self.timeout_keep_alive_task is None and (self.cycle is None or self.cycle.response_complete):
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )
