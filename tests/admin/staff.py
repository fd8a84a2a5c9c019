"""Signed-in members of staff."""

import uuid

from django.contrib.auth.models import Group, Permission, User
from django.test import Client


def make_staff(*hotels, permissions=None, **columns):
    """Has every permission of the reservations app unless `permissions` lists codenames."""
    user = User.objects.create_user(
        **{"username": f"clerk-{uuid.uuid4().hex[:6]}", "is_staff": True} | columns
    )
    granted = Permission.objects.filter(content_type__app_label="reservations")
    user.user_permissions.set(granted if permissions is None else granted.filter(codename__in=permissions))
    user.hotels.set(hotels)
    return user


def in_role(role, *hotels, **columns):
    client = signed_in(*hotels, permissions=[], **columns)
    client.user.groups.add(Group.objects.get(name=role))
    return client


def signed_in(*hotels, **options):
    client = Client()
    client.user = make_staff(*hotels, **options)
    client.force_login(client.user)
    return client
