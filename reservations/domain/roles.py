from enum import StrEnum


class Role(StrEnum):
    """Each is the name of a group."""

    OWNER = "Owner"
    FRONT_DESK = "Front desk"
    KITCHEN = "Kitchen"
