"""Sign-in lockout, which slows the guessing of passwords and codes but lets no one lock out the desk."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from reservations.core.db import locks
from reservations.core.errors import Invalid, Problem, gettext_noop
from reservations.models import SignInAttempt

# Stored attempts are found by hashes made with this, so it never changes.
_SALT = "reservations.services.lockout"
MINUTES = 15
# Failures for one name from one address.
TRIES = 5
# Failures for one name from anywhere, or for any name from one address. They bar only unfamiliar addresses.
TRIES_BY_STRANGERS = 30
FAMILIAR_FOR = dt.timedelta(days=90)


class LockedOut(Invalid):
    def __init__(self) -> None:
        message = gettext_noop(
            "Too many failed tries. Wait %(minutes)s minutes, or ask the hotel's owner to unlock the account."
        )
        super().__init__(Problem("", message, minutes=MINUTES))


@contextmanager
def attempt(username: str, visitor: str) -> Iterator[None]:
    """Count a sign-in attempt around a check that raises if it fails. Raises LockedOut after too many.

    The attempt is counted before the check, so making many at once gains nothing.
    """
    account, address, now = _hashed(username), _hashed(visitor), timezone.now()
    SignInAttempt.objects.filter(expires_at__lte=now).delete()
    here = SignInAttempt.objects.filter(account=account, address=address)
    with locks.rate_limits_locked(address, account):
        if here.filter(succeeded=False).count() >= TRIES or _is_barred_stranger(account, address):
            raise LockedOut
        here.create(account=account, address=address, expires_at=now + dt.timedelta(minutes=MINUTES))
    yield
    with locks.rate_limits_locked(address, account):
        here.delete()
        here.create(account=account, address=address, succeeded=True, expires_at=now + FAMILIAR_FOR)


def locked_anywhere(*usernames: str) -> set[str]:
    """Return those of the usernames that have reached a limit of failures, from one address or from all."""
    names = {_hashed(username): username for username in usernames}
    failures = list(_failures().filter(account__in=names).values_list("account", "address"))
    from_one, from_any = Counter(failures), Counter(account for account, _ in failures)
    return {
        names[account]
        for account, address in failures
        if from_one[account, address] >= TRIES or from_any[account] >= TRIES_BY_STRANGERS
    }


def unlock(username: str) -> None:
    """Unlock an account by forgetting its failed attempts."""
    _failures().filter(account=_hashed(username)).delete()


def _is_barred_stranger(account: str, address: str) -> bool:
    """Return whether an address with no recent sign-in is barred, by its own failures or the account's."""
    successes = SignInAttempt.objects.filter(succeeded=True)
    if successes.filter(address=address).exists():
        return False
    if _failures().filter(address=address).count() >= TRIES_BY_STRANGERS:
        return True
    # Someone who has not signed in yet may have no familiar address to turn to.
    under_attack = _failures().filter(account=account).count() >= TRIES_BY_STRANGERS
    return under_attack and successes.filter(account=account).exists()


def _failures() -> QuerySet[SignInAttempt]:
    return SignInAttempt.objects.filter(succeeded=False, expires_at__gt=timezone.now())


def _hashed(text: str) -> str:
    return salted_hmac(_SALT, text, algorithm="sha256").hexdigest()
