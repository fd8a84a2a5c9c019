"""Random codes that people read out or copy by hand."""

import secrets

# No letters or digits that are easy to mistake for one another on the phone.
ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"


def new_code(groups: int) -> str:
    """Return a random code of `groups` groups of four characters, such as K7M2-9QXD."""
    return "-".join("".join(secrets.choice(ALPHABET) for _ in range(4)) for _ in range(groups))
