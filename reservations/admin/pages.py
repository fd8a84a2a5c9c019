"""Admin pages that are not a model's list or form. List each module that has one in `__init__.py`.

    @page("lists/kitchen/", "reservations.view_kitchen_list", menu=(Section.LISTS, _("Kitchen")))
    def kitchen(request: HttpRequest, hotel: Hotel) -> HttpResponse:
        return render(request, "admin/kitchen.html", title=_("Kitchen"), covers=...)

The address is reversed as `admin:kitchen`, and the view gets the current hotel. A new permission goes in
a model's `Meta.permissions`. `view_booking` is what shows guests' contact details and money.

Templates extend `admin/page.html`, and each form that posts includes `admin/includes/post.html`.
The shared classes are in `static/yado/admin.css`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse

from reservations.admin.navigation import Section

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


@dataclass(frozen=True)
class Page:
    """A registered page: its address, view, permission and place in the navigation."""

    route: str
    name: str
    view: Callable[..., HttpResponseBase]
    permission: str
    menu: "tuple[Section, StrOrPromise] | None"
    position: int


PAGES: list[Page] = []


def page(
    route: str,
    permission: str,
    *,
    menu: "tuple[Section, StrOrPromise] | None" = None,
    position: int = 50,
    name: str = "",
) -> Callable[[View], View]:
    """Register a view as an admin page. Its URL name is the view's own, unless `name` is given."""

    def register(view: View) -> View:
        PAGES.append(Page(route, name or view.__name__, view, permission, menu, position))
        return view

    return register


def render(request: HttpRequest, template: str, /, **context: Any) -> TemplateResponse:
    """Render a template with the admin's shared context."""
    return TemplateResponse(request, template, admin.site.each_context(request) | context)
