"""Tables as CSV or xlsx downloads."""

from collections.abc import Sequence

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from reservations.core.spreadsheets.writing import FORMATS, Rows


def download(name: str, extension: str, header: Sequence[str], rows: Rows) -> StreamingHttpResponse:
    """Return a response that streams a table as a file.

    `rows` is read after the view has returned, so it must not rely on the active time zone.
    """
    if extension not in FORMATS:
        raise Http404
    content_type, chunks = FORMATS[extension]
    disposition = content_disposition_header(True, f"{name}.{extension}")
    return StreamingHttpResponse(
        chunks(header, rows), content_type=content_type, headers={"Content-Disposition": disposition}
    )
