import logging

from django.http import HttpRequest


class HidePaths(logging.Filter):
    """Django logs the path of a failed request, and a guest's link is a secret path. Log its route."""

    def filter(self, record: logging.LogRecord) -> bool:
        if getattr(record, "status_code", None) == 503:
            return False  # an answer given on purpose, whose cause is logged where it is known
        request = getattr(record, "request", None)
        if isinstance(request, HttpRequest):
            route = f"/{request.resolver_match.route}" if request.resolver_match else "(path hidden)"
            if len(request.path) > 1:
                record.msg, record.args = record.getMessage().replace(request.path, route), ()
        return True
