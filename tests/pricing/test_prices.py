from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reservations.core.money import is_price, rounded
from reservations.core.states import LineKind
from reservations.core.stay import ADULT
from reservations.inventory.slots import assign_slots
from reservations.pricing import prices
from reservations.pricing.cancellation_fees import CancellationTerms, FeeTier
from reservations.pricing.catalogue import TaxRule, TaxTerms
from reservations.pricing.lines import LINES
from tests.pricing.catalogues import catalogue, march, rule, stay

INCLUDED = TaxRule(terms=TaxTerms(name="Consumption", percent=Decimal(10), included=True))
ADDED = TaxRule(terms=TaxTerms(name="Sales", percent=Decimal(10)))
BATH = TaxRule(terms=TaxTerms(name="Bath", bands=((Decimal(0), Decimal(150)),), min_age=ADULT))


def price(wanted, offers, sold=None, agreed=None):
    first_free = 1 + max((line.slot for line in sold.lines), default=0) if sold else 1
    return prices.price(assign_slots(wanted, sold and sold.stay, first_free), offers, sold, agreed)


def amounts(quote, kind):
    return [line.amount for line in quote.lines if line.kind == kind]


def test_the_contracts_example_costs_38600():
    offers = catalogue(12000, dinner=6000, space=1000, taxes=[INCLUDED, BATH])
    quote = price(stay(portions=2, cars=1), offers)
    assert quote.total == 38600
    assert sum(line.tax for line in quote.lines if line.included) == 3455


def test_the_highest_priority_alone_sets_a_night():
    rules = [rule(13, 13, price=Decimal(160)), rule(1, 31, weekdays=("fri", "sat"), price=Decimal(200))]
    quote = price(stay(11, 15), catalogue(65, twin={"rules": rules}))
    assert amounts(quote, LineKind.ROOM) == [65, 200, 160, 65]


def test_a_rule_with_no_price_leaves_it_to_the_next_and_a_price_of_zero_counts():
    rules = [rule(10, 11, min_nights=2), rule(10, 10, price=Decimal(0)), rule(10, 11, price=Decimal(7))]
    assert amounts(price(stay(), catalogue(twin={"rules": rules})), LineKind.ROOM) == [0, 7]


@pytest.mark.parametrize(
    ("adults", "children", "night"),
    [
        (1, (), 13000),
        (2, (), 20000),
        (3, (), 27000),
        (1, (2,), 13000),  # A free infant does not share the price.
        (1, (3,), 15000),
        (2, (12,), 9000 * 2 + 6300),
        (1, (13,), 20000),
    ],
)
def test_a_per_person_price_follows_who_shares(adults, children, night):
    offers = catalogue(
        twin={"per_person": True, "sharing": {1: Decimal(3000), 3: Decimal(-1000)}},
        child_bands={2: Decimal(0), 5: Decimal(50), 12: Decimal(70)},
    )
    assert price(stay(10, 11, adults=adults, children=children), offers).total == night


def test_a_tax_per_adult_skips_children_and_is_not_itself_taxed():
    assert price(stay(children=(8,)), catalogue(taxes=[ADDED, BATH])).total == 20000 + 2000 + 600


def test_a_tax_applies_from_its_first_night():
    later = TaxRule(terms=ADDED.terms, first_night=march(11))
    assert amounts(price(stay(), catalogue(taxes=[later])), LineKind.TAX) == [1000]


def test_two_included_taxes_share_one_net_price():
    other = TaxRule(terms=TaxTerms(name="City", percent=Decimal(15), included=True))
    quote = price(stay(10, 11), catalogue(12500, taxes=[INCLUDED, other]))
    assert [line.tax for line in quote.lines if line.included] == [1000, 1500]


@pytest.mark.parametrize(
    ("currency", "night", "total"),
    [("JPY", "105", "347"), ("EUR", "1.05", "3.47"), ("KWD", "0.105", "0.347")],
)
def test_a_tax_is_rounded_once_for_the_stay(currency, night, total):
    assert price(stay(10, 13), catalogue(night, currency=currency, taxes=[ADDED])).total == Decimal(total)


def test_kept_nights_dinners_and_cars_keep_their_price_and_take_the_taxes_of_their_night():
    sold = price(stay(10, 12, portions=2, cars=1), catalogue())
    dearer = catalogue(20000, dinner=4000, space=900, taxes=[ADDED])
    quote = price(stay(10, 13, portions=3, cars=1), dearer, sold)
    assert amounts(quote, LineKind.ROOM) == [10000, 10000, 20000]
    assert amounts(quote, LineKind.DINNER) == [6000, 4000]
    assert amounts(quote, LineKind.PARKING) == [500, 500, 900]
    assert amounts(quote, LineKind.TAX) == [1650 + 400, 1050, 2090]


def test_one_more_guest_on_a_kept_night_pays_the_rate_it_was_sold_at():
    sold = price(stay(10, 11), catalogue(twin={"per_person": True}))
    assert price(stay(10, 11, adults=3), catalogue(50000, twin={"per_person": True}), sold).total == 30000


def test_an_agreed_total_comes_off_the_rooms_and_survives_an_extension():
    offers = catalogue(taxes=[BATH])
    sold = price(stay(portions=2), offers, agreed=Decimal(20601))
    assert (amounts(sold, LineKind.ROOM), amounts(sold, LineKind.DINNER)) == ([7001, 7000], [6000])
    assert price(stay(10, 13, portions=2), offers, sold).total == 20601 + 10300


def test_a_free_stay_has_no_tax_inside_it():
    quote = price(stay(portions=2), catalogue(taxes=[INCLUDED]), agreed=Decimal(0))
    assert {line.amount for line in quote.lines} == {line.tax for line in quote.lines} == {0}


@st.composite
def hotels(draw):
    currency, places = draw(st.sampled_from([("JPY", 0), ("EUR", 2), ("KWD", 3)]))
    amounts = st.decimals(0, 100000, places=places)
    percents = st.decimals(0, 100, places=3)
    terms = st.builds(
        TaxTerms, name=st.uuids().map(str), percent=percents, included=st.booleans()
    ) | st.builds(
        TaxTerms,
        name=st.uuids().map(str),
        bands=amounts.map(lambda amount: ((0, amount),)),
        min_age=st.just(ADULT),
        included=st.booleans(),
    )
    offers = catalogue(
        draw(amounts),
        dinner=draw(amounts),
        space=draw(amounts),
        twin={"per_person": draw(st.booleans()), "rules": [rule(11, 12, price=draw(amounts))]},
        currency=currency,
        child_bands={12: draw(percents)},
        taxes=[
            TaxRule(terms=tax, first_night=march(draw(st.integers(9, 12))))
            for tax in draw(st.lists(terms, max_size=3))
        ],
    )
    return offers, draw(st.none() | amounts)


stays = st.builds(
    stay,
    st.integers(9, 11),
    st.integers(12, 16),
    adults=st.integers(1, 2),
    children=st.sampled_from([(), (7,), (7, 15)]),
    rooms=st.integers(1, 3),
    portions=st.integers(0, 5),
    cars=st.integers(0, 2),
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(hotels(), stays, stays)
def test_lines_are_exact_and_add_up_and_an_unchanged_stay_keeps_its_total(hotel, first, second):
    offers, agreed = hotel
    sold = price(first, offers, agreed=agreed)
    changed = price(second, offers, sold)
    for quote in (sold, changed):
        assert all(line.amount == rounded(line.amount, offers.currency) for line in quote.lines)
        assert LINES.load(LINES.dump(quote.lines)) == quote.lines
        assert quote.total >= 0
    if agreed is None:
        # Worked out without the lines: each added tax on the nights it covers, rounded once.
        charges = [line for line in sold.lines if line.kind != LineKind.TAX]
        expected = sum(line.amount for line in charges)
        for tax in (tax for tax in offers.taxes if not tax.terms.included):
            if tax.terms.percent is None:
                nights = [(room, n) for room in first.rooms for n in room.nights if n >= tax.first_night]
                expected += sum(tax.terms.bands[0][1] * room.adults for room, _ in nights)
            else:
                base = sum(line.amount for line in charges if line.night >= tax.first_night)
                expected += rounded(base * tax.terms.percent / 100, offers.currency)
        assert sold.total == expected
    else:
        assert sold.total == agreed
    assert price(first, catalogue(1, currency=offers.currency, taxes=offers.taxes), sold).total == sold.total


@pytest.mark.parametrize(
    ("today", "cost"), [(2, 0), (3, 2001), (8, 2001), (9, 5003), (10, 10005), (11, 10005)]
)
def test_the_fee_is_that_of_the_latest_tier_to_have_begun(today, cost):
    tiers = [FeeTier(0, Decimal(100)), FeeTier(7, Decimal(20)), FeeTier(1, Decimal(50))]
    terms = CancellationTerms(tiers=tuple(tiers), base=Decimal(10005), currency="JPY", check_in=march(10))
    assert terms.fee_on(march(today)) == cost


@pytest.mark.parametrize("amount", ["0.5", "-1", "NaN", "Infinity", "1E+30"])
def test_what_is_not_a_price_in_yen(amount):
    assert not is_price(Decimal(amount), "JPY")
