"""Runs PostgreSQL, which refuses to run as root, with no new account and no folder opened up."""

import os
import pwd
import shutil
import subprocess
from pathlib import Path

from hotel.stack.errors import StackError


def command_prefix(cluster: Path) -> list[str]:
    """What to put before a PostgreSQL command that works on this folder."""
    if os.geteuid() != 0:
        return []
    owner = cluster.stat()
    if owner.st_uid != 0:
        return _as_account(owner.st_uid, owner.st_gid)
    nobody = pwd.getpwnam("nobody")
    # In a user namespace, root's files appear as the process's own, so it can reach them all.
    namespace = ["unshare", f"--map-user={nobody.pw_uid}", f"--map-group={nobody.pw_gid}"]
    if _works(namespace):
        return namespace
    prefix = _as_account(nobody.pw_uid, nobody.pw_gid)
    for path in (*cluster.rglob("*"), cluster):
        os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
    return prefix


def _as_account(uid: int, gid: int) -> list[str]:
    account = ["setpriv", f"--reuid={uid}", f"--regid={gid}", "--clear-groups", "--pdeathsig=keep"]
    # Containers often forbid namespaces. One capability lets the account through private parent folders.
    passage = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override", "--securebits=+no_setuid_fixup"]
    for prefix in (account + passage, account):
        if _works(prefix):
            return prefix
    raise StackError(
        "PostgreSQL does not run as root, and neither `unshare` nor `setpriv` works here. "
        "Run Yado as an ordinary user, or set DATABASE_URL."
    )


def _works(prefix: list[str]) -> bool:
    return (
        bool(shutil.which(prefix[0]))
        and not subprocess.run([*prefix, "true"], capture_output=True).returncode
    )
