"""The first staff account, whose generated password is kept until its owner chooses another."""

import secrets
from dataclasses import dataclass

from django.contrib.auth.models import User

from hotel.stack.folder import DataFolder

USERNAME = "admin"


@dataclass(frozen=True)
class FirstAdmin:
    password: str
    is_new: bool


def ensure(folder: DataFolder) -> FirstAdmin | None:
    """Create a superuser if there is none. Return its generated password for as long as that works."""
    file = folder.admin_password_file
    user = User.objects.filter(username=USERNAME).first()
    if not user and not User.objects.filter(is_superuser=True).exists():
        password = secrets.token_hex(10)
        # Saved first, so that a crash cannot leave an account whose password nobody has.
        folder.write(file, password)
        User.objects.create_superuser(USERNAME, password=password)
        return FirstAdmin(password, is_new=True)
    if user and file.exists() and user.check_password(password := file.read_text().strip()):
        return FirstAdmin(password, is_new=False)
    file.unlink(missing_ok=True)
    return None
