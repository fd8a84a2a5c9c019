"""Taxes as towns and countries really levy them, from the hotel file to the bill and the monthly return."""

import csv
import io
from dataclasses import replace
from decimal import Decimal

import pytest
from django.core.management import CommandError

from reservations.bookings import tax_exemptions
from reservations.bookings.history import booking_history
from reservations.bookings.saga.in_process import run_saga
from reservations.core.errors import Invalid
from reservations.core.stay import ADULT
from reservations.folio import services as folio
from reservations.folio.statements import statement_of
from reservations.models import Event, Hotel, Tax
from reservations.models.folio import FolioEntryKind
from reservations.monitoring import audit
from reservations.pricing.queries import as_sold, lines_of
from reservations.pricing.quotes import StaffOverrides
from reservations.privacy import erasure
from reservations.reports.figures import added_up
from reservations.reports.guest_taxes import guest_tax_rows
from reservations.reports.queries import figures_by_day
from tests.admin.desk import at, clerk, move, page_of, submit, url
from tests.admin.staff import signed_in
from tests.builders import amend, book, cancel, day, request_amendment, request_booking, stay
from tests.setup.conftest import load  # noqa: F401

HOTEL = '[hotel]\nslug="inn"\nname="Inn"\ntime_zone="Asia/Tokyo"\ncurrency="{}"\n'
LISBON = (
    HOTEL.format("EUR")
    + """
[[room_types]]
code = "twin"
name = "Double"
max_guests = 4
price = 106
rooms = [1, 2, 3]
[[menus]]
code = "set"
name = "Set"
price = 28.25
portions = 9
category = "food"
[[parking]]
code = "standard"
name = "Garage"
price = 12.30
spaces = ["G1"]
"""
)
KYOTO = (
    HOTEL.format("JPY")
    + """
[[room_types]]
code = "twin"
name = "Tatami"
max_guests = 4
per = "person"
price = 25300
rooms = [1, 2, 3]
[[child_bands]]
max_age = 2
percent = 0
[[child_bands]]
max_age = 11
percent = 70
[[taxes]]
name = "Consumption tax"
percent = 10
included = true
[[taxes]]
name = "Accommodation tax"
bands = [{ from = 6000, amount = 400 }, { from = 0, amount = 200 }, { from = 20000, amount = 1000 }]
"""
)
BATH = '[[taxes]]\nname="Bath tax"\nper_adult_night=1.50\n'


def vat(percent, category, included="true"):
    keys = f'percent={percent}\nincluded={included}\napplies_to=["{category}"]'
    return f'[[taxes]]\nname="VAT {percent}"\n{keys}\n'


@pytest.fixture
def hotel_of(load):  # noqa: F811
    yield lambda text: load(text) and Hotel.objects.get()
    assert audit.findings() == []


def party(nights, adults, *ages):
    wanted = stay(0, nights, adults=adults)
    return replace(wanted, rooms=(replace(wanted.rooms[0], child_ages=ages),))


def tax_of(booking, name=""):
    return sum(line.tax for line in lines_of(booking) if line.code.startswith(name))


def total_of(booking):
    booking.refresh_from_db()
    return booking.total


def test_each_thing_has_its_own_vat_on_the_bill_and_in_the_reports(hotel_of):
    hotel = hotel_of(LISBON + vat(6, "room") + vat(13, "food") + vat(23, "parking") + vat(25, "extra"))
    booking = book(hotel, stay(0, 1, portions=2, cars=1))
    assert (booking.total, tax_of(booking)) == (Decimal("174.80"), Decimal("14.80"))
    figures = added_up(figures_by_day(hotel, day(0), day(0)))
    assert [figures.of(part) for part in ("room", "dinner", "parking")] == [100, 50, 10]
    folio.record_entry(booking, FolioEntryKind.CHARGE, Decimal(5), clerk(), note="Port")
    assert [row.amount for row in statement_of(booking).taxes] == [6, Decimal("6.5"), Decimal("2.3"), 1]


def test_a_percentage_of_the_room_alone_leaves_dinner_out(hotel_of):
    booking = book(hotel_of(LISBON + vat(5, "room", "false")), stay(0, 1, portions=2))
    assert booking.total == 106 + Decimal("5.30") + Decimal("56.50")


def test_a_city_tax_has_a_least_age_and_a_cap_on_nights(hotel_of):
    hotel = hotel_of(LISBON + '[[taxes]]\nname="City"\nper_guest_night=2\nmin_age=13\nmax_nights=7\n')
    booking = book(hotel, party(9, 2, 13, 12))
    assert (tax_of(booking), statement_of(booking).taxes[0].detail) == (42, "21 guest-nights")
    assert [row[2:] for row in guest_tax_rows(hotel, day(0), day(9), daily=False)] == [(2, 21, 15, 42)]
    with at(5):
        assert tax_of(amend(booking, party(12, 2, 13, 12))) == 42


def test_a_tax_in_bands_goes_by_each_guests_price_without_tax(hotel_of):
    hotel = hotel_of(KYOTO)
    booking = book(hotel, party(1, 2, 8, 1))
    assert (tax_of(booking, "Acc"), booking.total) == (1000 + 1000 + 400, 70710)
    bands = [row[2:] for row in guest_tax_rows(hotel, day(0), day(0), daily=False)]
    assert bands == [(200, 0, 1, 0), (400, 1, 0, 400), (1000, 2, 0, 2000)]


@pytest.mark.parametrize(("price", "tax"), [(22000, 1000), (21999, 400)])
def test_a_band_begins_exactly_at_its_price(hotel_of, price, tax):
    assert tax_of(book(hotel_of(KYOTO.replace("25300", str(price))), party(1, 3)), "Acc") == 3 * tax


def test_an_agreed_price_falls_into_its_own_band(hotel_of):
    booking = book(hotel_of(KYOTO), party(1, 2), overrides=StaffOverrides(agreed_total=Decimal(22800)))
    assert [line.amount for line in lines_of(booking)] == [22000, 0, 800]


def test_a_new_rate_reaches_nights_that_are_sold_and_the_owner_sees_which(hotel_of, load):  # noqa: F811
    hotel = hotel_of(LISBON + BATH)
    across, before, cancelled = book(hotel, stay(0, 2)), book(hotel, stay(0, 1)), cancel(book(hotel))
    pending, changing = (
        request_booking(hotel, stay(1, 2)),
        request_amendment(book(hotel, stay(4, 5)), stay(4, 6)),
    )
    doubled = LISBON + BATH + f"last_night={day(0)}\n" + BATH.replace("1.50", "3") + f"first_night={day(1)}\n"
    printed = load(doubled)
    assert f"The totals of 3 bookings have changed: {across.reference} €218.00 → €221.00; " in printed
    assert [total_of(each) for each in (across, before, cancelled)] == [221, 109, 218]
    assert (run_saga(pending).total, run_saga(changing).total) == (112, 224)
    assert booking_history(across)[0].details == ["The total was €218.00 and is €221.00."]
    assert "have changed" not in load(doubled)


def test_a_new_rate_leaves_past_nights_and_an_included_one_leaves_totals(hotel_of, load):  # noqa: F811
    booking = book(hotel_of(LISBON + vat(6, "room") + BATH), stay(0, 2))
    with at(1):
        assert "has changed" not in load(LISBON + vat(6, "room").replace("percent=6", "percent=25") + BATH)
        assert (total_of(booking), tax_of(booking, "VAT")) == (218, 6 + Decimal("21.20"))
        load(LISBON + vat(6, "room"))
    assert total_of(booking) == 215


def test_giving_a_menu_another_category_moves_its_tax(hotel_of, load):  # noqa: F811
    booking = book(hotel_of(LISBON + vat(13, "dinner")), stay(0, 1, portions=2))
    assert tax_of(booking) == 0
    load(LISBON.replace('category = "food"', "") + vat(13, "dinner"))
    assert tax_of(booking) == Decimal("6.50")


def test_the_admin_sets_bands_and_categories_and_names_the_bookings_that_change(hotel_of):
    hotel = hotel_of(LISBON)
    booking, owner = book(hotel, stay(0, 1)), signed_in(hotel)
    form = owner.get(url("reservations_tax_add"))
    page = submit(owner, form, {"name": "Town", "bands": "50"})
    assert "Write each band on a line of its own" in page.text
    page = submit(
        owner,
        form,
        {"name": "Town", "bands": "５０： 2.50\r\n\r\n0: 1", "applies_to": ["room", "food"]},
    )
    assert f"{booking.reference} €106.00 → €111.00" in page.text
    assert "€1.00 / €2.50 per guest" in owner.get(url("reservations_tax_changelist")).text
    form = owner.get(url("reservations_tax_change", Tax.objects.get().pk))
    assert "0: 1\n50: 2.5" in form.text
    assert "has changed" not in submit(owner, form).text


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('percent=6\napplies_to=["diner"]', "Nothing has the category diner. There are: room, dinner"),
        ("percent=6\nmax_nights=7", "not for a percent"),
        ("per_adult_night=1\nmin_age=13", "only for an amount per paying guest"),
        ("per_guest_night=1\nbands=[{from=0,amount=1}]", "either a percent or an amount"),
        ("bands=[{from=0,amount=1},{from=0,amount=2}]", "Two bands start"),
        ("bands=[{from=0,amount=-1}]", "cannot be negative"),
        ("bands=[{from=0}]", "Write each band as"),
    ],
)
def test_a_tax_that_makes_no_sense_is_refused_with_its_cause(load, keys, message):  # noqa: F811
    with pytest.raises(CommandError, match=message):
        load(f'{LISBON}[[taxes]]\nname="Tax"\n{keys}\n')


def test_staff_exempt_a_guest_with_a_reason_for_the_whole_stay(hotel_of, admin_user):
    hotel = hotel_of(KYOTO)
    booking = book(hotel, party(2, 2, 8))
    with at(1):
        client, first_night = signed_in(hotel), guest_tax_rows(hotel, day(0), day(0), daily=False)
        form = client.get(url("booking_tax_exemption", booking.pk, 1))
        assert "Say why they are exempt." in submit(client, form, {"guest3": "on"}).text
        for _ in range(2):
            page = submit(client, form, {"guest3": "on", "reason": "School trip"})
        assert page.text.count("School trip") == 1 and tax_of(booking, "Acc") == 4000
        assert guest_tax_rows(hotel, day(0), day(0), daily=False) == first_night
        assert guest_tax_rows(hotel, day(0), day(1), daily=False)[0][2:] == (400, 0, 2, 0)
        assert tax_of(amend(booking, party(3, 2, 8)), "Acc") == 6000
        assert "1 guest exempt from tax" in client.get(page_of(booking)).text
        with pytest.raises(Invalid):
            tax_exemptions.set_exempt(booking, 1, [ADULT] * 3, "Too many", clerk())
        tax_exemptions.set_exempt(booking, 1, [], "", clerk())
        assert as_sold(booking).total == 3 * 70710
        move(booking, "check_in"), move(booking, "check_out")
        erasure.erase([booking], admin_user)
    assert "School" not in str(list(Event.objects.values_list("details")))


def test_the_monthly_return_gives_each_band_and_its_file_each_day(hotel_of):
    hotel = hotel_of(KYOTO)
    book(hotel, party(1, 2, 8)), cancel(book(hotel, party(1, 4)))
    owner, month = signed_in(hotel), {"date": day(0)}
    ((name, bands, sums),) = owner.get(url("guest_taxes"), month).context["taxes"]
    assert (name, len(bands), sums) == ("Accommodation tax", 2, {"taxed": 3, "exempt": 0, "amount": 2400})
    file = owner.get(url("guest_taxes_file", "csv"), month).getvalue().decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(file)))[2] == [name, str(day(0)), "1000", "2", "0", "2000"]
    assert "No tax per guest falls" in owner.get(url("guest_taxes"), {"date": day(90)}).text


def test_a_tax_per_guest_on_dinners_is_refused_since_it_would_never_be_charged(load):  # noqa: F811
    with pytest.raises(CommandError, match="can only apply to rooms"):
        load(LISBON + '[[taxes]]\nname = "Plate"\nper_guest_night = 1\napplies_to = ["dinner"]\n')
