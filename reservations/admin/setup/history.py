"""The list of changes to rates and stock, from the event log."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reservations.admin.access import HotelAdmin
from reservations.admin.navigation import Section
from reservations.models import SetupChange


class DetailFilter(admin.SimpleListFilter):
    """Filters events by one key of their details."""

    key: str

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        chosen = {f"details__{self.key}": self.value()}
        return queryset.filter(**chosen) if self.value() in dict(self.lookup_choices) else queryset


class SourceFilter(DetailFilter):
    title, parameter_name, key = _("source"), "source__exact", "source"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return SetupChange.Source.choices


class SubjectFilter(DetailFilter):
    title, parameter_name, key = _("kind"), "kind", "subject"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        one_of_each = (
            model_admin.get_queryset(request).order_by("details__subject").distinct("details__subject")
        )
        return [(each.subject, capfirst(each.subject_meta.verbose_name_plural)) for each in one_of_each]


@admin.register(SetupChange)
class SetupChangeAdmin(HotelAdmin):
    section, position = Section.PRICES, 90
    change_list_template = "admin/setup/list.html"
    list_display = ["created_at", "who", "source_label", "action_label", "what", "differences"]
    list_display_links = None
    list_filter = [SubjectFilter, SourceFilter]
    list_select_related = ["user"]
    search_fields = ["details__name", "user__username"]
    fields = ["created_at", "who", "source_label", "action_label", "what", "differences"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": capfirst(self.opts.verbose_name_plural)})

    @admin.display(description=_("who"))
    def who(self, change: SetupChange) -> str | None:
        return (change.user.get_full_name() or change.user.get_username()) if change.user else None

    @admin.display(description=_("source"), ordering="details__source")
    def source_label(self, change: SetupChange) -> str:
        return str(change.source.label)

    @admin.display(description=_("action"), ordering="details__action")
    def action_label(self, change: SetupChange) -> str:
        return str(change.action.label)

    @admin.display(description=_("what"))
    def what(self, change: SetupChange) -> str:
        return format_html("<b>{}</b> {}", capfirst(change.subject_meta.verbose_name), change.name)

    @admin.display(description=_("before and after"))
    def differences(self, change: SetupChange) -> str:
        labels = {field.name: capfirst(field.verbose_name) for field in change.subject_meta.fields}
        both = change.action == SetupChange.Action.CHANGED

        def shown(before: Any, after: Any) -> str:
            return (
                f"{_shown(before)} → {_shown(after)}" if both else _shown(before if after is None else after)
            )

        lines = ((labels.get(key, key), shown(before, after)) for key, before, after in change.values)
        return format_html_join("", '<div><span class="quiet">{}:</span> {}</div>', lines)


def _shown(value: str | bool | None) -> str:
    if isinstance(value, bool):
        return gettext("Yes") if value else gettext("No")
    return Truncator(value or "–").chars(80)
