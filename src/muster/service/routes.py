"""The requests that the service answers."""

import asyncio
from importlib.metadata import version
from typing import Any, TypeVar
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from muster.files.errors import InputError, unknown
from muster.report.pages import ACTIVITY_COLOURS, MARK_COLOURS, render
from muster.service import schemas
from muster.service.bulletin import encoded
from muster.service.crews import Forbidden, as_crew_events, crew_part_of
from muster.service.desk import Desk, Overloaded
from muster.service.exports import Exports
from muster.service.forecasts import forecast_of
from muster.service.guard import Access, Guard
from muster.service.orders import orders_of
from muster.service.stream import Throttle, messages
from muster.service.vda5050.link import Link

Body = TypeVar("Body", bound=BaseModel)
JSON, XLSX = "application/json", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
GEOJSON, STREAM = "application/geo+json", "text/event-stream"
STATUSES: dict[type[Exception], int] = {Forbidden: 403, InputError: 409, Overloaded: 503, OSError: 503}
NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
MEANINGS = {
    400: "The body is not JSON of the right form.",
    401: "The token is missing or wrong.",
    403: "The token does not reach this, or the request comes from another site.",
    404: "The day has no such robot or task.",
    409: "The day cannot take this, as with a time that is not one of its own.",
    413: "The body is too large.",
    503: "Nothing counts, since the disk is full or too many lines wait. Send it again.",
}
ERRORS: dict[int | str, Any] = {code: {"model": schemas.Error, "description": text} for code, text in MEANINGS.items()}


def application(desk: Desk, exports: Exports, access: Access, link: Link | None = None) -> Guard:
    app = FastAPI(
        title="Muster",
        version=version("muster-mrta"),
        telemetry=NO_TELEMETRY,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    for error in (HTTPException, ClientDisconnect, *STATUSES):
        app.add_exception_handler(error, _refusal)
    app.include_router(_for_all(desk, throttle := Throttle()), prefix="/api", responses=ERRORS)
    only_the_dispatcher = [Depends(_require_the_dispatcher)]
    for router in (_for_the_dispatcher(desk, access, throttle), _for_real_robots(desk, link), _downloads(exports)):
        app.include_router(router, prefix="/api", responses=ERRORS, dependencies=only_the_dispatcher)
    app.include_router(_pages(desk))
    description = app.openapi()
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path in (path for name, path in description["paths"].items() if name.startswith("/api/") and access.token):
        next(iter(path.values()))["security"] = [{"token": []}]
    return Guard(app, access, lambda: desk.bulletin.moment.snapshot.robots)


def _for_all(desk: Desk, throttle: Throttle) -> APIRouter:
    """Returns the routes that a crew's token may use too."""
    router, bulletin = APIRouter(), desk.bulletin

    def require_in_reach(request: Request, robot: str) -> None:
        robots = bulletin.moment.snapshot.robots
        if request.scope["crew"] not in (None, robot):
            raise Forbidden("a crew's token reaches only that crew's work")
        if robot not in robots:
            raise HTTPException(404, unknown("robot", robot, robots))

    @router.post("/events", response_model=schemas.Answer, openapi_extra=_takes(schemas.Line))
    async def send_a_line(request: Request) -> Response:
        """Takes a line as `muster dispatch` does, and answers once its events are on the disk."""
        line, crew = await _body(request, schemas.Line), request.scope["crew"]
        events = as_crew_events(bulletin.moment, crew, line.events or []) if crew else line.events or []
        answer = await asyncio.wrap_future(desk.send(events, line.time, may_set_the_clock=not crew))
        await throttle.wait()
        # Many lines share the answer, so it is encoded once.
        if (moment := bulletin.moment).answer is answer and not crew:
            own = b"" if line.id is None else b'"id":%s,' % encoded(line.id)
            return Response(b"{" + own + moment.encoded_answer[1:], media_type=JSON)
        return _json(_with_its_id(line, crew_part_of(answer, crew) if crew else answer))

    @router.get("/robots/{name:path}", response_model=schemas.Orders)
    async def read_the_orders_of_a_robot(request: Request, name: str) -> Response:
        """Gives one robot's `next` and its `stops`. It never waits for a search."""
        require_in_reach(request, name)
        return _json(orders_of(bulletin, name))

    @router.get("/stream", response_class=StreamingResponse, responses=_gives(STREAM))
    async def follow_the_day(request: Request) -> Response:
        """Sends each answer, with its `events`, as a server-sent event.

        With `Last-Event-ID`, the stream begins after that message. With `?robot=NAME`, or with a crew's token, each
        message has that robot's orders instead.
        """
        robot, last = request.query_params.get("robot", request.scope["crew"]), request.headers.get("last-event-id", "")
        if robot is not None:
            require_in_reach(request, robot)
        number = int(last[:20]) if last.isdecimal() else -1 if last else None
        return StreamingResponse(
            messages(bulletin, throttle, number, robot, "board" in request.query_params), media_type=STREAM
        )

    return router


def _for_the_dispatcher(desk: Desk, access: Access, throttle: Throttle) -> APIRouter:
    router, bulletin = APIRouter(), desk.bulletin

    @router.get("/state", response_model=schemas.State)
    async def read_the_state() -> Response:
        """Gives the state of the day after the last line. It never waits for a search."""
        return Response(b'{"time":%s,%s}' % (encoded(desk.now()), bulletin.moment.state), media_type=JSON)

    @router.post("/preview", response_model=schemas.Forecast, openapi_extra=_takes(schemas.Line))
    async def preview_a_line(request: Request) -> Response:
        """Says what a line would change, for whom, and at what cost. None of its events count."""
        line = await _body(request, schemas.Line)

        def look() -> dict[str, Any]:
            preview = desk.preview(line.events or [], line.time)
            return forecast_of(preview, bulletin.moment, desk.calls, desk.dispatcher.tolerance)

        return _json(_with_its_id(line, await asyncio.wrap_future(desk.do(look))))

    @router.get("/board", response_model=dict[str, Any])
    async def read_the_board() -> Response:
        """Gives all that the board shows, with the call list under `calls`. The rest of its form may change."""
        await throttle.wait()
        return Response(bulletin.board, media_type=JSON)

    @router.post("/calls", response_model=schemas.Told, openapi_extra=_takes(schemas.Told))
    async def tick_a_call(request: Request) -> Response:
        """Records the start that a customer has been told, which becomes the new promise."""
        told = await _body(request, schemas.Told)
        if told.task not in (tasks := bulletin.moment.day.tasks):
            raise HTTPException(404, unknown("task", told.task, tasks))
        await asyncio.wrap_future(desk.tell(told.task, told.start))
        return _json(told.model_dump())

    @router.get("/crews", response_model=dict[str, str])
    async def list_the_links_of_the_crews() -> Response:
        """Gives the link to each crew's page. If the service has a token, each link has the crew's own."""
        tokens = {name: access.token_of(name) for name in bulletin.moment.snapshot.robots}
        links = {
            name: f"/crew/{quote(name, safe='')}" + (f"#token={token}" if token else "")
            for name, token in tokens.items()
        }
        return _json(links)

    return router


def _for_real_robots(desk: Desk, link: Link | None) -> APIRouter:
    router = APIRouter()
    if link is None:
        return router

    @router.post("/pause", response_model=schemas.Pause, openapi_extra=_takes(schemas.Pause))
    async def pause_or_resume(request: Request) -> Response:
        """Pauses or resumes one robot, or all. Each robot's `condition` shows when it has obeyed."""
        pause = await _body(request, schemas.Pause)
        if pause.robot is not None and pause.robot not in (robots := desk.bulletin.moment.snapshot.robots):
            raise HTTPException(404, unknown("robot", pause.robot, robots))
        link.pause(pause.robot, pause.paused)
        return _json(pause.model_dump())

    @router.post("/retry", response_model=schemas.Retry, openapi_extra=_takes(schemas.Retry))
    async def try_a_task_again(request: Request) -> Response:
        """Tries a task again that is left out with an alert of the kind `failed`."""
        retry = await _body(request, schemas.Retry)
        if retry.task not in (tasks := desk.bulletin.moment.day.tasks):
            raise HTTPException(404, unknown("task", retry.task, tasks))
        if retry.task not in desk.dispatcher.fleet_status.withheld:
            raise InputError(f"task {retry.task!r} is not left out after a failure, so there is nothing to try again")
        link.try_again(retry.task)
        return _json(retry.model_dump())

    return router


def _downloads(exports: Exports) -> APIRouter:
    router, one_at_a_time = APIRouter(), asyncio.Lock()

    def offer(name: str, media_type: str, description: str) -> None:
        async def download() -> Response:
            stem, dot, suffix = name.partition(".")
            if media_type == GEOJSON and exports.scenario.coordinates != "latlon":
                raise InputError("GeoJSON is for a scenario with `coordinates: latlon`")
            async with one_at_a_time:
                content = await run_in_threadpool(
                    exports.closing if stem == "day" else lambda: exports.plan(dot + suffix)
                )
            return Response(content, media_type=media_type)

        options: dict[str, Any] = {"response_class": Response, "responses": _gives(media_type), "summary": description}
        router.add_api_route(f"/{name}", download, **options)

    for name, media_type in {"plan.json": JSON, "plan.xlsx": XLSX, "plan.geojson": GEOJSON}.items():
        offer(name, media_type, "The day so far, with the plan for the rest")
    offer("day.xlsx", XLSX, "The end of the day, as `muster close` writes it")
    return router


def _pages(desk: Desk) -> APIRouter:
    """Returns the routes of the pages and the health check. They hold nothing of the day, and so need no token."""
    router, styles = APIRouter(), {"colours": ACTIVITY_COLOURS, "marks": MARK_COLOURS}

    def offer(path: str, content: str, media_type: str) -> None:
        async def page() -> Response:
            return Response(content, media_type=media_type)

        router.add_api_route(path, page, include_in_schema=False)

    for path, name in (("/", "board"), ("/crew/{name:path}", "crew")):
        offer(path, render(f"{name}/page.html", **styles), HTMLResponse.media_type)
        offer(f"/{name}.js", render(f"{name}/bundle.js"), "text/javascript")

    @router.get("/healthz", response_model=schemas.Health, responses={code: ERRORS[code] for code in (403, 503)})
    async def check_its_health() -> Response:
        """Answers with the status 200 for as long as the dispatcher can go on."""
        if desk.bulletin.fault:
            raise HTTPException(503, "the dispatcher cannot go on; its board and its terminal say why")
        return _json({"status": "ok"})

    return router


async def _require_the_dispatcher(request: Request) -> None:
    if request.scope["crew"] is not None:
        raise Forbidden("a crew's token reaches only that crew's work")


async def _body(request: Request, model: type[Body]) -> Body:
    """Reads the body as JSON whatever its content type says, since `curl -d` sends another type."""
    try:
        return model.model_validate_json(await request.body())
    except ValidationError as error:
        fault = error.errors()[0]
        raise HTTPException(400, ": ".join(["the body", *map(str, fault["loc"][:1]), fault["msg"]])) from None


def _with_its_id(line: schemas.Line, answer: dict[str, Any]) -> dict[str, Any]:
    return answer if line.id is None else {"id": line.id} | answer


def _json(data: object, status: int = 200, headers: Any = None) -> Response:
    return Response(encoded(data), status, headers, JSON)


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code, error.headers)
    status = next((status for sort, status in STATUSES.items() if isinstance(error, sort)), 400)
    cause = "nothing counts, since it could not be written down: " * isinstance(error, OSError)
    return _json({"error": f"{cause}{error}"}, status)


def _takes(model: type[BaseModel]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {JSON: {"schema": model.model_json_schema()}}}}


def _gives(media_type: str) -> dict[int | str, Any]:
    return {200: {"content": {media_type: {}}}}
