"""The navigation along the top of every page. A group appears once the user may open one of its links."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Section(Enum):
    """A group of the navigation."""

    TODAY = 1
    CHART = 2
    BOOKINGS = 3
    LISTS = 4
    PRICES = 5
    REPORTS = 6
    SET_UP = 7


_LABELS = {
    Section.TODAY: _("Today"),
    Section.CHART: _("Chart"),
    Section.BOOKINGS: _("Bookings"),
    Section.LISTS: _("Lists"),
    Section.PRICES: _("Prices"),
    Section.REPORTS: _("Reports"),
    Section.SET_UP: _("Set-up"),
}


@dataclass(frozen=True)
class NavigationLink:
    section: Section
    position: int
    label: "StrOrPromise"
    url: str


@dataclass(frozen=True)
class NavigationGroup:
    """A section with the links that the user may open."""

    label: "StrOrPromise"
    links: list[NavigationLink]
    # The link that the page being shown belongs to, if it is in this group.
    current: NavigationLink | None


def group_links(links: Iterable[NavigationLink], path: str) -> list[NavigationGroup]:
    """Sort the links into their sections, and mark the one that `path` belongs to."""
    ordered = sorted(links, key=lambda link: link.position)
    matching = [
        link
        for link in ordered
        if path == link.url or (path.startswith(link.url) and link.section != Section.TODAY)
    ]
    current = max(matching, key=lambda link: len(link.url), default=None)
    return [
        NavigationGroup(label, members, current if current in members else None)
        for section, label in _LABELS.items()
        if (members := [link for link in ordered if link.section == section])
    ]
