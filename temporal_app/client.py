"""The connection to Temporal, and the saga's settings in the form that workflows take."""

from django.conf import settings
from temporalio.client import Client

from temporal_app.messages import Policy


async def connect() -> Client:
    return await Client.connect(
        settings.TEMPORAL_ADDRESS,
        namespace=settings.TEMPORAL_NAMESPACE,
        api_key=settings.TEMPORAL_API_KEY or None,
        tls=settings.TEMPORAL_TLS,
    )


def policy() -> Policy:
    return Policy(
        attempts=settings.SAGA_ATTEMPTS,
        first_retry_seconds=settings.SAGA_FIRST_RETRY_SECONDS,
        max_retry_seconds=settings.SAGA_MAX_RETRY_SECONDS,
        attempt_seconds=settings.SAGA_ATTEMPT_SECONDS,
        stock_wait_seconds=settings.SAGA_STOCK_WAIT_SECONDS,
        parallel_undo=settings.SAGA_PARALLEL_UNDO,
    )
