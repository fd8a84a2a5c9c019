from playwright.sync_api import expect


def test_the_api_docs_render_under_the_csp_with_nothing_from_elsewhere(page, live_server):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/api/v1/docs")
    book = page.locator("#operations-Bookings-book")
    book.locator(".opblock-summary-control").click()
    for text in ("Idempotency-Key", "aiko@example.com", "application/problem+json"):
        expect(book).to_contain_text(text, timeout=60_000)
    assert all(address.startswith((live_server.url, "data:")) for address in addresses)
