"""New bookings that are checked and priced one by one, and stored together."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from reservations.bookings import operations, records, sources
from reservations.bookings.deadlines import deadline_for
from reservations.bookings.queries import is_any_in_use
from reservations.bookings.saga.steps import steps_for
from reservations.core.callers import Caller
from reservations.core.codes import new_code
from reservations.core.errors import Invalid, Problem, gettext_noop
from reservations.core.states import OperationKind
from reservations.core.stay import Guest, Source, Stay
from reservations.guests import details
from reservations.models import Booking, Hotel, Operation
from reservations.pricing import quotes
from reservations.pricing.cancellation_fees import FEE_STATE, FEE_TIERS
from reservations.pricing.catalogue import Catalogue
from reservations.pricing.quotes import QuoteWithTerms, StaffOverrides


@dataclass(frozen=True)
class Draft:
    """A request for a new booking that has been checked and priced, and is not yet stored."""

    booking: Booking
    operation: Operation
    quote: QuoteWithTerms


def draft(
    hotel: Hotel,
    guest: Guest,
    stay: Stay,
    caller: Caller,
    *,
    language: str,
    overrides: StaffOverrides,
    source: Source,
    fingerprint: str = "",
    catalogue: Catalogue | None = None,
) -> Draft:
    """Check and price a request for a new booking, or raise Invalid. Hold a key's lock until it is stored."""
    fingerprint = fingerprint or operations.fingerprint_of(
        OperationKind.BOOK, caller.body, guest, stay, overrides.agreed_total
    )
    if language and language not in hotel.languages:
        message = gettext_noop("Choose from these languages: %(codes)s.")
        raise Invalid(Problem("language", message, codes=", ".join(hotel.languages)))
    guest = details.validated_guest(guest, caller.channel)
    quote = quotes.quote(hotel, stay, caller.channel, overrides=overrides, catalogue=catalogue)
    booking = Booking(
        hotel=hotel,
        token=secrets.token_urlsafe(32),
        channel=caller.channel,
        language=language or hotel.language_for(),
        currency=hotel.currency,
        fee_tiers=FEE_TIERS.dump(quote.terms.tiers),
        fee_state=FEE_STATE.dump(quote.terms.state),
        **records.guest_columns(guest),
        **records.stay_columns(quote),
        **sources.source_columns(source),
    )
    operation = operations.build(
        booking,
        OperationKind.BOOK,
        caller,
        steps_for(quote.stay),
        fingerprint=fingerprint,
        fee_state=booking.fee_state,
        deadline=deadline_for(hotel, caller.channel, quote.stay),
        **operations.target_columns(guest, quote),
    )
    operation.requested_stay, operation.outcomes = quote.stay, {}
    return Draft(booking, operation, quote)


def store(hotel: Hotel, drafts: Sequence[Draft]) -> None:
    """Store requests for new bookings, in the same few queries for any number. Their keys must be new."""
    for new, reference in zip(drafts, _new_references(len(drafts)), strict=True):
        new.booking.reference = reference
    Booking.objects.bulk_create(new.booking for new in drafts)
    records.write_lines(hotel, {new.booking: new.quote for new in drafts})
    operations.store([new.operation for new in drafts])


def _new_references(count: int) -> list[str]:
    while True:
        references = list({new_code(groups=2) for _ in range(count)})
        if len(references) == count and not is_any_in_use(references):
            return references
