"""Queries for the hotels, staff and roles that a user may manage. No one hands out more than they have."""

from django.contrib.auth.models import AnonymousUser, Group, Permission, User
from django.db.models import Q, QuerySet

from reservations.models import Hotel
from reservations.staff.roles import Role


def hotels_of(user: User | AnonymousUser) -> QuerySet[Hotel]:
    """Return the hotels where the user works, which for a superuser is all of them."""
    return Hotel.objects.all() if user.is_superuser else Hotel.objects.filter(staff=user.pk or 0)


def managed_by(manager: User) -> QuerySet[User]:
    """Return the other staff whom the manager may edit: those with no hotel or permission beyond theirs.

    Whoever sets a password can sign in with it, so these can do nothing that the manager cannot.
    """
    others = User.objects.filter(is_superuser=False).exclude(pk=manager.pk)
    if manager.is_superuser:
        return others
    lacking, own = _lacking(manager), list(hotels_of(manager).values_list("pk", flat=True))
    return (
        others.filter(pk__in=Hotel.objects.filter(pk__in=own).values("staff"))
        .exclude(hotels__in=Hotel.objects.exclude(pk__in=own))
        .exclude(user_permissions__in=lacking)
        .exclude(groups__permissions__in=lacking)
    )


def roles_granted_by(manager: User) -> QuerySet[Group]:
    """Return the roles that the manager may give: those with no permission that the manager lacks."""
    roles = Group.objects.filter(name__in=list(Role))
    return roles if manager.is_superuser else roles.exclude(permissions__in=_lacking(manager))


def _lacking(user: User) -> list[int]:
    held = Permission.objects.filter(Q(user=user) | Q(group__user=user))
    return list(Permission.objects.exclude(pk__in=held).values_list("pk", flat=True))
