import pytest

from hotel import environment


@pytest.mark.parametrize(
    ("url", "port"),
    [("smtp://mail", 25), ("smtp+tls://a:b@mail", 587), ("smtp+ssl://mail", 465), ("smtp://mail:2525", 2525)],
)
def test_a_mail_server_without_a_port_gets_its_schemes_usual_one(url, port):
    assert environment.email(url)["EMAIL_PORT"] == port


@pytest.mark.parametrize("url", ["dummymail://", "smtp://", "mail.example.com"])
def test_an_address_that_would_lose_mail_is_refused(url):
    with pytest.raises(ValueError, match="give an address"):
        environment.email(url)
