"""Reading a hotel file, and loading it again."""

import datetime as dt
import io
from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from reservations.models import DinnerStock, Hotel, Menu, Rate, Room, RoomPhoto, RoomType, SetupChange, Tax
from reservations.pricing.queries import catalogue_for
from reservations.setup import dinner_stock
from reservations.setup import services as setup
from reservations.setup.editing import Source, editing
from tests.builders import book, day, stay

INN = """
[hotel]
slug = "seaside"
name = "Seaside Inn"
time_zone = "Asia/Tokyo"
currency = "JPY"

[[room_types]]
code = "twin"
name = "Twin"
max_guests = 3
price = "12000"
rooms = ["201", "202"]

[[menus]]
code = "set"
name = "Set dinner"
price = "6000"
portions = 20

[[parking]]
code = "standard"
name = "Standard"
price = "1000"
spaces = ["P1"]
"""
SUITE = '[[room_types]]\ncode = "suite"\nname = "Suite"\nmax_guests = 2\nprice = 1\n'
TAX = '[[taxes]]\nname = "VAT"\npercent = 10\n'


def rate(price, first=0, last=9, more=""):
    nights = f"first_night = {day(first)}\nlast_night = {day(last)}"
    return f'[[rates]]\nroom_type = "twin"\n{nights}\nprice = {price}\n{more}\n'


def stock(portions, first=0, last=0):
    nights = f"first_night = {day(first)}\nlast_night = {day(last)}"
    return f'[[dinner_stock]]\nmenu = "set"\n{nights}\nportions = {portions}\n'


def price_on(offset):
    return catalogue_for(Hotel.objects.get(), day(0), day(30)).room_types["twin"].price_on(day(offset))


def refusal(load, content):
    with pytest.raises(CommandError) as raised:
        load(content)
    return str(raised.value)


def test_a_file_with_only_the_basic_keys_sells_at_once(load):
    assert "Created seaside" in load(INN)
    booking = book(Hotel.objects.get(), stay(portions=2, cars=1))
    assert (booking.status, booking.total) == ("confirmed", 2 * 12000 + 2 * 6000 + 2 * 1000)


@pytest.mark.parametrize(
    "variant",
    [
        INN.encode("utf-8-sig"),
        INN.replace("\n", "\r\n"),
        INN.replace('"12000"', "12000").replace('["201", "202"]', "[201, 202]"),
        INN.replace('"12000"', '" １２，０００ "').replace('"201"', '"２０１"').replace("JPY", "jpy"),
        INN.replace('"12000"', "12_000.0").replace("portions = 20", 'portions = "20"'),
    ],
)
def test_a_file_as_people_save_it_is_the_same_file(load, variant):
    load(INN)
    changes = SetupChange.objects.count()
    assert "nothing changed" in load(variant)
    assert SetupChange.objects.count() == changes


def test_a_price_written_as_a_number_is_exact(load):
    load(INN.replace("JPY", "KWD").replace('"12000"', "9999999999.001"))
    assert RoomType.objects.get().price == Decimal("9999999999.001")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("max_guests", "max_guest", "('twin'): Unknown key 'max_guest'. Did you mean 'max_guests'?"),
        ("[[menus]]", "[[menu]]", "Did you mean 'menus'?"),
        ("[[menus]]", "[menus]", "in double brackets"),
        ("[hotel]", "[[hotel]]", "needs one [hotel] table"),
        ("portions = 20", "", "('set'): The key 'portions' is missing."),
        ("Asia/Tokyo", "Tokyo", "[hotel], time_zone: Use a time zone name"),
        ("JPY", "YEN", "[hotel], currency: Use a currency code"),
        ('"seaside"', '"sea side"', "[hotel], slug: Enter a valid"),
        ('"12000"', '"120.5"', "price: Amounts in JPY have at most 0 decimals."),
        ('"12000"', '"12.000"', "price: JPY has 0 decimals."),
        ('"12000"', '"120,50"', "price: Write a number"),
        ('"12000"', "-1", "price: This amount cannot be negative."),
        ('"12000"', "9" * 40, "price: This amount can be at most"),
        ('"12000"', "nan", "price: Write a number"),
        ('"12000"', "1e999999", "price: Write a number"),
        ('"12000"', "true", "price: Write a number"),
        ("portions = 20", "portions = 99999999999", "portions: Ensure this value is less than"),
        ("portions = 20", "portions = 2.5", "portions: Write a whole number."),
        ("portions = 20", 'portions = 2\nsittings = ["25:00"]', "sittings: Write a time of day"),
        ("max_guests = 3", "max_guests = 0", "max_guests: Ensure this value is greater"),
        ("max_guests = 3", 'max_guests = 3\nper = "head"', 'per: Write "room" or "person".'),
        ("max_guests = 3", 'max_guests = 3\nphotos = ["no.jpg"]', "photos, 'no.jpg': There is no such file"),
        ("max_guests = 3", 'max_guests = 3\nphotos = ["hotel.toml"]', "Use a JPEG, PNG or WebP picture."),
        ('"Twin"', r'"Tw\u0000in"', "name: Remove the line breaks"),
        ('"Twin"', '" "', "name: This field cannot be blank."),
        ('["201", "202"]', '"201"', "rooms: Write a list"),
        ('["201", "202"]', '["a1", "Ａ１"]', "The name 'A1' repeats 'a1'"),
        ("[[menus]]", SUITE.replace('"suite"', '"TWIN"') + "[[menus]]", "The code 'TWIN' repeats 'twin'"),
        (
            "[[menus]]",
            rate(1).replace("twin", "twim") + "[[menus]]",
            "room type 'twim'. Did you mean 'twin'?",
        ),
        ("[[menus]]", rate(1, 5, 4) + "[[menus]]", "last_night: The last night cannot be before"),
        ("[[menus]]", rate(1, more='weekdays = ["fry"]') + "[[menus]]", "'fry' is not one of mon"),
        ("[[menus]]", rate(1).replace("price = 1", "") + "[[menus]]", "Give a price or a restriction."),
        ("[[menus]]", TAX + "per_adult_night = 1\n[[menus]]", "Give either a percent or an amount"),
        ("[[menus]]", TAX + TAX + "first_night = 2030-01-01\n[[menus]]", "VAT would be charged twice"),
        ('name = "Twin"', "name = Twin", "not valid TOML: Invalid value (at line 10"),
    ],
)
def test_a_fault_is_named_with_its_place_and_nothing_is_stored(load, old, new, said):
    assert said in refusal(load, INN.replace(old, new))
    assert not Hotel.objects.exists()


def test_every_fault_is_reported_at_once(load):
    broken = INN.replace("Asia/Tokyo", "Mars").replace('"6000"', '"-5"').replace("spaces", "space")
    assert len(refusal(load, broken).splitlines()) == 1 + 3


def test_a_file_past_a_limit_or_not_utf8_is_refused(load):
    assert "at most 1024 KB" in refusal(load, INN + "#" * 2**20)
    assert "at most 5000 room rows" in refusal(load, INN.replace('["201", "202"]', str(list(range(5001)))))
    assert "Save it again as UTF-8" in refusal(load, INN.replace("Twin", "洋室").encode("cp932"))


def test_loading_again_changes_only_what_differs_and_says_so(load):
    load(INN + TAX)
    kept = Room.objects.get(name="201").pk
    assert load(INN.replace('"202"', '"203"').replace("12000", "13000")).splitlines() == [
        "Updated seaside.",
        "  Changed room type twin: price '12000' -> '13000'",
        "  Added room 203",
        "  Removed tax VAT",
        "  Removed room 202",
    ]
    assert Room.objects.get(name="201").pk == kept


def test_a_key_taken_out_goes_back_to_its_default_but_what_staff_filled_in_stays(load):
    load(INN.replace("max_guests", 'per = "person"\nmax_guests'))
    RoomType.objects.update(description="Written in the admin")
    load(INN)
    assert RoomType.objects.values_list("per", "description").get() == ("room", "Written in the admin")


def test_what_staff_added_is_left_alone(load):
    load(INN + stock(30) + SUITE)
    hotel, twin = Hotel.objects.get(), RoomType.objects.get(code="twin")
    with editing(hotel, Source.ADMIN) as edit:
        setup.add_units(edit, RoomType.objects.get(code="suite"), ["301"])
        setup.save(edit, Rate(room_type=twin, first_night=day(0), last_night=day(9), price=Decimal(7)))
        setup.save(edit, Tax(hotel=hotel, name="City", percent=Decimal(1)))
        dinner_stock.set_portions(edit, Menu.objects.get(), {day(0): 5})
    assert "Kept the portions of set that staff set" in load(INN + stock(30) + SUITE + rate(8))
    assert (price_on(0), Tax.objects.count(), DinnerStock.objects.get().portions) == (7, 1, 5)
    assert "Staff added 301 to it" in refusal(load, INN)


def test_among_equal_priorities_the_later_rate_wins_also_after_a_reload(load):
    wide, narrow = rate(100, 0, 9), rate(200, 0, 5)
    load(INN + narrow)
    load(INN + wide + narrow)
    assert price_on(0) == 200
    assert "Reordered rate" in load(INN + narrow + wide)
    assert price_on(0) == 100
    load(INN + rate(300, 0, 1, "priority = 1") + narrow + wide)
    assert (price_on(0), price_on(2)) == (300, 100)


def test_a_reload_that_would_hurt_bookings_names_them_all_and_changes_nothing(load):
    load(INN)
    booking = book(Hotel.objects.get(), stay(room="202", portions=2, cars=1))
    hurtful = INN.replace(', "202"', "").replace("portions = 20", "portions = 1").replace('"P1"', "")
    assert refusal(load, hurtful.replace("12000", "1")).count(booking.reference) == 3
    assert (price_on(0), Room.objects.count()) == (12000, 2)


def test_an_evening_may_get_its_own_number_in_the_load_that_lowers_the_usual_one(load):
    load(INN)
    booking = book(Hotel.objects.get(), stay(portions=10))
    fewer = INN.replace("portions = 20", "portions = 5")
    load(fewer + stock(3, 0, 2) + stock(10))
    assert list(DinnerStock.objects.values_list("portions", flat=True)) == [10, 3, 3]
    assert booking.reference in refusal(load, fewer)
    load(INN)
    assert not DinnerStock.objects.exists()


def test_what_past_bookings_used_is_retired_and_comes_back_with_the_file(load):
    load(INN)
    book(Hotel.objects.get(), stay(-60, -58, room="201"), channel="import")
    without = INN[: INN.index("[[room_types]]")]
    assert "Retired room type twin" in load(without)
    assert list(Room.objects.values_list("name", "retired")) == [("201", True)]
    assert "nothing changed" in load(without)
    load(INN)
    assert list(Room.objects.values_list("name", "retired")) == [("201", False), ("202", False)]
    assert book(Hotel.objects.get()).status == "confirmed"


def test_the_currency_may_change_together_with_the_prices(load):
    load(INN.replace("JPY", "EUR").replace("12000", "99.50") + rate('"80.25"'))
    load(INN + rate(9000))
    assert (Hotel.objects.get().currency, price_on(0)) == ("JPY", 9000)


def test_times_and_dates_may_be_text(load):
    text = INN.replace("portions = 20", 'portions = 20\nsittings = ["19:30", 18:00:00]')
    load(text + TAX + 'first_night = "2030/7/1"')
    assert Menu.objects.get().sittings == [dt.time(18), dt.time(19, 30)]
    assert Tax.objects.get().first_night == dt.date(2030, 7, 1)


def test_photos_are_found_beside_the_file_and_follow_it(
    load, tmp_path, uploads, django_capture_on_commit_callbacks
):
    with_photo = INN.replace("max_guests", 'photos = ["twin.png"]\nmax_guests')
    Image.new("RGB", (40, 30), "red").save(tmp_path / "twin.png")
    load(with_photo)
    assert "nothing changed" in load(with_photo)
    Image.new("RGB", (60, 30), "blue").save(tmp_path / "twin.png")
    with django_capture_on_commit_callbacks(execute=True):
        load(with_photo)
    assert RoomPhoto.objects.get().image.width == 60
    assert len(list(uploads.rglob("*.jpg"))) == 1


def test_a_terminal_without_japanese_still_gets_its_report(load, tmp_path):
    load(INN)
    (path := tmp_path / "new.toml").write_bytes(INN.replace("Twin", "洋室").encode())
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    call_command("load_hotel", path, stdout=terminal)
    assert rb"name 'Twin' -> '\u6d0b\u5ba4'" in terminal.buffer.getvalue()
