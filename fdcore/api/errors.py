"""Every failure is answered as `{"error": "what is wrong, and what to do"}`."""

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from fdcore.errors import BadSetting, FdError, NotFound, StoreError

RETRY_LATER = {"Retry-After": "5"}
_ROUTES = "Use POST /api/v1/recordings, or GET /api/v1/machines, /api/v1/machines/ID or /api/v1/alarms."


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        text = f"{error.detail}. {_ROUTES}" if error.status_code in (404, 405) else error.detail
        return JSONResponse({"error": text}, error.status_code, error.headers)
    if isinstance(error, StoreError):
        return JSONResponse({"error": f"{error} It is safe to send the request again."}, 503, RETRY_LATER)
    if isinstance(error, FdError):
        status = 404 if isinstance(error, NotFound) else 400 if isinstance(error, BadSetting) else 422
        return JSONResponse({"error": str(error)}, status)
    if isinstance(error, ClientDisconnect):
        return JSONResponse({"error": "The upload broke off, and nothing was stored. Send it again."}, 400)
    return JSONResponse({"error": "Unexpected failure. Send it again; if it recurs, report the server's log."}, 500)


HANDLERS = dict.fromkeys((HTTPException, FdError, ClientDisconnect, Exception), _answer)
