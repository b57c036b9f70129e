"""Taking in a posted file within a size limit."""

import math
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import gettempdir

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import Request

from fdcore.errors import BadSetting, StoreError

_DEFAULT_MB = 100
_IN_MEMORY_BYTES = 2**20
_STALL_S = 60


def size_limit() -> int:
    """In bytes."""
    try:
        megabytes = float(os.environ.get("FDCORE_API_MAX_MB") or _DEFAULT_MB)
    except ValueError:
        megabytes = math.nan
    if not 0 < megabytes < math.inf:
        raise BadSetting(f"Set FDCORE_API_MAX_MB to a number of megabytes, such as {_DEFAULT_MB}.")
    return round(megabytes * 1e6)


@asynccontextmanager
async def spooled(request: Request, limit: int) -> AsyncIterator[anyio.SpooledTemporaryFile[bytes]]:
    """The whole body, mostly on disk, so that uploads which are slow or wait their turn cost little memory."""
    headers = request.headers
    if headers.get("content-type", "").lower().startswith("multipart/"):
        raise HTTPException(415, "Send the file itself as the body, not a form: curl --data-binary @FILE.")
    if headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "Send the file with no Content-Encoding. FLAC or Parquet makes it smaller.")
    too_large = HTTPException(
        413, f"The limit is {limit / 1e6:g} MB. Send a shorter recording, or raise FDCORE_API_MAX_MB on the server."
    )
    if (declared := headers.get("content-length", "")).isdecimal() and float(declared) > limit:
        raise too_large
    async with anyio.SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        size = 0
        try:
            with anyio.fail_after(_STALL_S) as patience:
                async for chunk in request.stream():
                    if (size := size + len(chunk)) > limit:
                        raise too_large
                    await file.write(chunk)
                    patience.deadline = anyio.current_time() + _STALL_S
            await file.seek(0)
        except TimeoutError:
            raise HTTPException(408, f"Nothing arrived for {_STALL_S} s. Send the recording again.") from None
        except OSError as error:
            raise StoreError(f"Cannot keep the upload in {gettempdir()}: {error}. Check that it has room.") from error
        if not size:
            raise BadSetting("The body is empty. Send the file as the body: curl --data-binary @FILE.")
        yield file
