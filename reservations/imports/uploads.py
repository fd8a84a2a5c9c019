"""Imports that staff upload and start in the admin, and that a worker runs."""

import datetime as dt
import logging
import time
from collections.abc import Callable
from dataclasses import replace

from django.contrib.auth.models import User
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from reservations.core.background.notify import IMPORTS, RECHECK_AFTER, announce
from reservations.core.errors import Invalid, Problem, gettext_noop
from reservations.core.stored import Codec
from reservations.imports import planning, running
from reservations.imports.options import Finding, ImportOptions
from reservations.models import BookingImport, Hotel

logger = logging.getLogger(__name__)
Stage = BookingImport.Stage
OPTIONS = Codec(ImportOptions)
FINDINGS = Codec(list[Finding])
KEEP_UNSTARTED = dt.timedelta(hours=24)
REPORT_SECONDS = 1


def receive(hotel: Hotel, user: User, name: str, content: bytes) -> BookingImport:
    """Store an uploaded file, to be previewed."""
    return hotel.imports.create(user=user, name=name[-255:], content=content)


def choose(upload: BookingImport, choices: ImportOptions) -> None:
    """Save the options chosen on the preview page, unless the import has started."""
    _in_stage(upload.pk, Stage.PREVIEW).update(choices=OPTIONS.dump(choices))


def start(upload: BookingImport, choices: ImportOptions) -> None:
    """Hand a previewed import to a worker, and remember its mappings. Starting it again does nothing."""
    with transaction.atomic():
        if _in_stage(upload.pk, Stage.PREVIEW).update(stage=Stage.RUNNING, choices=OPTIONS.dump(choices)):
            running.save_mappings(upload.hotel, choices.mappings)
            announce(IMPORTS)


def abandon(upload: BookingImport) -> None:
    """Discard a preview or stop a running import, and delete its file. What was booked stays booked."""
    _in_stage(upload.pk, Stage.PREVIEW).delete()
    _end(upload.pk, Stage.STOPPED)


def claim() -> list[int]:
    """Return the id of the oldest running import if it is due for dispatch, and mark it dispatched.

    Only the oldest, so that imports take turns and leave the queue to other work. This also deletes uploads
    that were not started within a day.
    """
    BookingImport.objects.filter(stage=Stage.PREVIEW, created_at__lt=Now() - KEEP_UNSTARTED).only(
        "pk"
    ).delete()
    oldest = list(BookingImport.objects.filter(stage=Stage.RUNNING).values_list("pk", flat=True)[:1])
    due = Q(dispatched_at=None) | Q(dispatched_at__lt=Now() - RECHECK_AFTER)
    return oldest if BookingImport.objects.filter(due, pk__in=oldest).update(dispatched_at=Now()) else []


def run_import(pk: int, should_pause: Callable[[], bool]) -> None:
    """Run an import until it ends, is stopped, or `should_pause` returns true.

    It reads the file afresh, so it goes on from wherever an earlier try stopped.
    """
    upload = _in_stage(pk, Stage.RUNNING).select_related("hotel", "user").first()
    if upload is None:
        return
    try:
        _book_all(upload, should_pause)
    except (OperationalError, InterfaceError):
        raise
    except Invalid as error:
        _end(pk, Stage.STOPPED, findings=_dump_findings([Finding(0, problem) for problem in error.problems]))
    except Exception:
        # Trying for ever would keep every later import waiting.
        logger.exception("Import %s failed", pk)
        problem = Problem(
            "", gettext_noop("A system error stopped the import. Upload the file again to go on.")
        )
        _end(pk, Stage.STOPPED, findings=_dump_findings([Finding(0, problem)]))


def _book_all(upload: BookingImport, should_pause: Callable[[], bool]) -> None:
    choices = OPTIONS.load(upload.choices)
    plan = planning.plan(upload.hotel, bytes(upload.content), choices)
    if not plan.may_start(choices):
        message = gettext_noop("The hotel's set-up has changed since the preview. Upload the file again.")
        raise Invalid(Problem("", message))
    run, reported = running.ImportRun(upload.hotel, plan, upload.user), 0.0
    # The plan counts what an earlier try booked as already here, but this import booked it.
    run.progress.booked = max(0, plan.known - upload.known) if upload.total else 0
    run.progress.known -= run.progress.booked
    _in_stage(upload.pk, Stage.RUNNING).update(**_counts(run.progress))
    for progress in run:
        if should_pause():
            return
        if time.monotonic() - reported > REPORT_SECONDS:
            reported = time.monotonic()
            if not _in_stage(upload.pk, Stage.RUNNING).update(**_counts(progress)):
                _in_stage(upload.pk, Stage.STOPPED).update(
                    findings=_dump_findings(progress.findings), **_counts(progress)
                )
                return
    _end(upload.pk, Stage.DONE, findings=_dump_findings(run.progress.findings), **_counts(run.progress))


def _in_stage(pk: int, stage: str) -> QuerySet[BookingImport]:
    return BookingImport.objects.filter(pk=pk, stage=stage)


def _end(pk: int, stage: str, **columns: object) -> None:
    """Move a running import to its last stage, and erase its file and options."""
    _in_stage(pk, Stage.RUNNING).update(stage=stage, content=b"", choices={}, **columns)


def _counts(progress: running.ImportProgress) -> dict[str, int]:
    return {name: getattr(progress, name) for name in ("total", "booked", "known", "left_out")}


def _dump_findings(findings: list[Finding]) -> object:
    """Return the findings as JSON, without the cells' values, which may be personal."""
    return FINDINGS.dump([replace(finding, value="") for finding in findings])
