import base64
import datetime as dt
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
import time_machine
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.utils import timezone
from django_otp.oath import totp

from reservations.staff import lockout, two_step
from reservations.staff.roles import Role
from tests.admin.desk import url
from tests.admin.staff import in_role
from tests.builders import make_hotel

pytestmark = pytest.mark.django_db
PASSWORD, DESK, ELSEWHERE = "a long password", "192.0.2.1", "198.51.100.1"


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def hotel():
    return make_hotel()


@pytest.fixture
def mei(hotel):
    return in_role(Role.FRONT_DESK, hotel, username="mei", password=PASSWORD)


def sign_in(username="mei", password=PASSWORD, address=DESK, code="", **headers):
    sent = {"username": username, "password": password, "code": code}
    page = Client(REMOTE_ADDR=address).post(url("login"), sent, headers=headers)
    return "in" if page.status_code == 302 else "locked" if "Too many failed" in page.text else "refused"


def fail(times=lockout.TRIES, **options):
    return [sign_in(**{"password": "wrong"} | options) for _ in range(times)]


def code_for(secret, steps_on=0):
    return f"{totp(base64.b32decode(secret), drift=steps_on):06}"


def enrol(client):
    secret = client.get(url("two_step")).context["secret"]
    page = client.post(url("two_step"), {"code": code_for(secret), "password": PASSWORD})
    return secret, page.context["recovery_codes"]


def test_a_lockout_bars_one_name_at_one_address_and_ends_by_itself(hotel, mei, clock):
    in_role(Role.FRONT_DESK, hotel, username="ken", password=PASSWORD)
    assert fail(40) == ["refused"] * 5 + ["locked"] * 35
    assert (sign_in(), sign_in("ken"), sign_in(address=ELSEWHERE)) == ("locked", "in", "in")
    assert sign_in(x_forwarded_for=ELSEWHERE) == "locked"
    clock.shift(dt.timedelta(minutes=15))
    assert sign_in() == "in"


def test_an_unknown_name_is_answered_like_a_real_one(mei):
    assert fail(6, username="nobody") == fail(6)


def test_guessing_from_many_addresses_is_stopped_and_the_desk_is_not(mei):
    assert sign_in() == "in"
    for number in range(6):
        fail(address=f"203.0.113.{number}")
    assert (sign_in(address=ELSEWHERE), sign_in()) == ("locked", "in")


def test_trying_many_names_bars_a_stranger_and_never_the_desk(mei):
    assert sign_in() == "in"
    for address in (DESK, ELSEWHERE):
        for number in range(30):
            sign_in(f"name{number}", address=address)
    assert (sign_in(address=ELSEWHERE), sign_in()) == ("locked", "in")


def test_the_owner_or_a_command_lifts_a_lockout(hotel, mei):
    owner = in_role(Role.OWNER, hotel)
    fail()
    assert "Locked out" in owner.get(url("staff_list")).text
    owner.post(url("staff_action", mei.user.pk, "unlock"))
    assert sign_in() == "in"
    fail()
    call_command("unlock_staff", "mei", stdout=io.StringIO())
    assert sign_in() == "in"


def test_requests_at_once_get_no_more_tries_and_no_second_use_of_a_code(transactional_db, mei):
    def at_once(**options):
        def one(_):
            try:
                return sign_in(**options)
            finally:
                connection.close()

        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(one, range(8)))

    assert at_once(password="wrong", address=ELSEWHERE).count("refused") == lockout.TRIES
    assert at_once(code=code_for(enrol(mei)[0], 1)).count("in") == 1


def test_once_enrolled_a_fresh_code_is_needed_and_other_sessions_end(mei, clock):
    other = Client()
    other.force_login(mei.user)
    secret, _ = enrol(mei)
    assert (mei.get("/admin/").status_code, other.get("/admin/").status_code) == (200, 302)
    assert (sign_in(), sign_in(code=code_for(secret))) == ("refused", "refused")
    clock.shift(30)
    code = code_for(secret)
    assert sign_in(password="wrong", code=code) == "refused"
    assert (sign_in(code=f"{code[:3]} {code[3:]}"), sign_in(code=code)) == ("in", "refused")


def test_wrong_codes_lock_out_like_wrong_passwords(mei):
    secret, _ = enrol(mei)
    fail(password=PASSWORD, code="²²²²²x")
    assert sign_in(code=code_for(secret, 1)) == "locked"


def test_enrolling_needs_the_password_and_a_right_code(mei):
    secret = mei.get(url("two_step")).context["secret"]
    for field, wrong in (("password", "wrong"), ("code", code_for(secret, 5))):
        sent = {"code": code_for(secret), "password": PASSWORD, field: wrong}
        assert list(mei.post(url("two_step"), sent).context["form"].errors) == [field]
    assert not two_step.is_on(mei.user)


def test_a_recovery_code_works_once_and_can_turn_it_off(mei):
    _, codes = enrol(mei)
    assert (sign_in(code=codes[0].lower()), sign_in(code=codes[0])) == ("in", "refused")
    for code, outcome in ((codes[0], "refused"), (codes[1], "in")):
        mei.post(url("two_step"), {"code": code, "password": PASSWORD, "turn_off": 1})
        assert sign_in() == outcome


def test_the_owner_or_a_command_helps_after_a_lost_phone(hotel, mei):
    enrol(mei)
    in_role(Role.OWNER, hotel).post(url("staff_action", mei.user.pk, "lost-phone"))
    assert not two_step.is_on(mei.user)
    enrol(mei)
    call_command("unlock_staff", "mei", "--lost-phone", stdout=io.StringIO())
    assert sign_in() == "in"
