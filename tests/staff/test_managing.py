import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core.management import call_command

from reservations.setup.editing import Source, editing
from reservations.staff.roles import Role
from tests.admin.desk import submit, url
from tests.admin.staff import in_role, make_staff, signed_in
from tests.builders import make_hotel

pytestmark = pytest.mark.django_db
PASSWORD = "a long password"


@pytest.fixture
def hotel():
    return make_hotel()


@pytest.fixture
def owner(hotel):
    return in_role(Role.OWNER, hotel)


def add(client, **changes):
    changes = {"role": Role.FRONT_DESK} | changes
    return submit(
        client, client.get(url("staff_add")), {"username": "mei", "new_password": PASSWORD} | changes
    )


def test_a_migration_gives_the_roles_their_permissions():
    Group.objects.filter(name=Role.KITCHEN).delete()
    Permission.objects.filter(codename="view_reports").delete()
    call_command("migrate", verbosity=0, skip_checks=True)
    assert Group.objects.get(name=Role.KITCHEN).permissions.get().codename == "view_kitchen_list"
    assert Group.objects.get(permissions__codename="view_reports").name == Role.OWNER


def test_an_owner_adds_a_clerk_who_can_sign_in_and_nothing_more(hotel, owner, client):
    assert "“mei” is saved" in add(owner, is_superuser="on").text
    mei = User.objects.get(username="mei")
    assert (mei.is_superuser, mei.groups.get().name, mei.hotels.get()) == (False, Role.FRONT_DESK, hotel)
    client.post(url("login"), {"username": "mei", "password": PASSWORD})
    assert client.get(url("reservations_booking_add")).status_code == 200


@pytest.mark.parametrize(
    ("field", "value"), [("new_password", "1234"), ("role", "Root"), ("hotels", []), ("username", "TAKEN")]
)
def test_a_bad_value_is_named(owner, field, value):
    make_staff(username="taken")
    assert list(add(owner, **{field: value}).context["form"].errors) == [field]


def test_an_owner_cannot_give_another_hotel(hotel, owner):
    assert "hotels" in add(owner, hotels=[hotel.pk, make_hotel().pk]).context["form"].errors


def test_nobody_grants_a_role_above_their_own(hotel):
    manager = signed_in(hotel, permissions=["manage_staff", "view_kitchen_list"])
    assert "role" in add(manager, role=Role.OWNER).context["form"].errors
    assert "“mei” is saved" in add(manager, role=Role.KITCHEN).text


def test_those_with_more_than_the_owner_are_out_of_reach(hotel, owner):
    for other in (
        make_staff(hotel, permissions=[], is_superuser=True),
        in_role(Role.KITCHEN, hotel, make_hotel()).user,
        make_staff(hotel, permissions=["add_hotel"], is_active=False),
        make_staff(permissions=[]),
        owner.user,
    ):
        assert other not in [row[0] for row in owner.get(url("staff_list")).context["rows"]]
        sent = {"username": "x", "new_password": PASSWORD, "role": Role.KITCHEN, "hotels": hotel.pk}
        assert owner.post(url("staff_member", other.pk), sent).status_code == 404
        assert owner.post(url("staff_action", other.pk, "lost-phone")).status_code == 404


def test_a_change_of_role_keeps_the_password_and_a_new_password_ends_sessions(hotel, owner):
    clerk = in_role(Role.FRONT_DESK, hotel)
    form = url("staff_member", clerk.user.pk)
    submit(owner, owner.get(form), {"role": Role.KITCHEN})
    assert clerk.get("/admin/").url == url("kitchen_list")
    submit(owner, owner.get(form), {"role": Role.KITCHEN, "new_password": PASSWORD})
    assert clerk.get("/admin/").url.startswith(url("login"))


def test_an_account_with_a_history_is_deactivated_and_an_unused_one_deleted(hotel, owner):
    clerk, author, unused = (
        in_role(Role.FRONT_DESK, hotel),
        *(make_staff(hotel, permissions=[]) for _ in "12"),
    )
    with editing(hotel, Source.ADMIN, author) as edit:
        edit.note_row(None, hotel.rooms.first())
    for user in (clerk.user, author, unused):
        owner.post(url("staff_action", user.pk, "remove"))
    left = dict(hotel.staff.values_list("pk", "is_active"))
    assert left == {owner.user.pk: True, clerk.user.pk: False, author.pk: False}
    assert clerk.get("/admin/").url.startswith(url("login"))
