import re

RELEASED = """Action AmendmentRequest Availability Booking BookingRequest CancellationRequest CancellationTerm
    Channel Dinner DinnerRequest FieldError Guest GuestRequest Kind LedgerRow LineKind Night Nights Operation
    Outcome Page Parking ParkingRequest PriceLine Problem Quote QuoteRequest Reason Room RoomRequest Search
    State Status Step"""


def test_the_schemas_keep_their_released_names_and_every_reference_resolves(client, db):
    reply = client.get("/api/v1/openapi.json")
    schemas = reply.json()["components"]["schemas"]
    assert {name: schemas[name]["title"] for name in RELEASED.split()} == {
        name: name for name in RELEASED.split()
    }
    assert set(re.findall(r"#/components/schemas/(\w+)", reply.text)) <= set(schemas)
