"""The mail backend that is used while no mail server is set."""

from collections.abc import Sequence
from email.utils import parsedate_to_datetime

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend

from hotel.stack.folder import private_file


class FolderBackend(BaseEmailBackend):
    """A backend that saves each message as a private .eml file. Saving it again replaces the file."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        settings.MAIL_FOLDER.mkdir(mode=0o700, exist_ok=True)
        for email in email_messages:
            message = email.message()
            name = message["Message-ID"].strip("<>").partition("@")[0]
            written = parsedate_to_datetime(message["Date"])
            with private_file(settings.MAIL_FOLDER / f"{written:%Y%m%d-%H%M%S}-{name}.eml") as file:
                file.write(message.as_bytes())
        return len(email_messages)
