"""The connection to Temporal, and the saga's settings in the form that workflows take."""

import logging
from functools import cache

from django.conf import settings
from temporalio.client import Client, TLSConfig
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig

from temporal_app.messages import Policy


async def connect() -> Client:
    tls = TLSConfig(
        server_root_ca_cert=settings.TEMPORAL_TLS_CA,
        client_cert=settings.TEMPORAL_TLS_CERT,
        client_private_key=settings.TEMPORAL_TLS_KEY,
        domain=settings.TEMPORAL_TLS_SERVER_NAME,
    )
    return await Client.connect(
        settings.TEMPORAL_ADDRESS,
        namespace=settings.TEMPORAL_NAMESPACE,
        api_key=settings.TEMPORAL_API_KEY or None,
        tls=settings.TEMPORAL_TLS and tls,
        runtime=_runtime(),
    )


@cache
def _runtime() -> Runtime:
    """Return a runtime that sends the warnings of the SDK's core to Python's logging."""
    to_python = LogForwardingConfig(logging.getLogger("temporalio"), prepend_target_on_message=False)
    return Runtime(telemetry=TelemetryConfig(logging=LoggingConfig(LoggingConfig.default.filter, to_python)))


def policy() -> Policy:
    return Policy(
        attempts=settings.SAGA_ATTEMPTS,
        first_retry_seconds=settings.SAGA_FIRST_RETRY_SECONDS,
        max_retry_seconds=settings.SAGA_MAX_RETRY_SECONDS,
        attempt_seconds=settings.SAGA_ATTEMPT_SECONDS,
        stock_wait_seconds=settings.SAGA_STOCK_WAIT_SECONDS,
        parallel_undo=settings.SAGA_PARALLEL_UNDO,
    )
