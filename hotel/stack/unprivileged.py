"""A way for root to run PostgreSQL, which refuses root, with no new account and no folder opened up."""

import os
import pwd
import shutil
import subprocess
from pathlib import Path

from hotel.stack.errors import StackError

# The account may come to own the cluster, so the one that many programs share is the last choice.
ACCOUNTS = ("postgres", "daemon", "nobody")


def command_prefix(cluster: Path) -> list[str]:
    """Return what to put before a PostgreSQL command that works on this folder."""
    if os.geteuid() != 0:
        return []
    owner = cluster.stat()
    if owner.st_uid != 0:
        return _as_account(owner.st_uid, owner.st_gid)
    existing = {account.pw_name: account for account in pwd.getpwall()}
    account = next(existing[name] for name in ACCOUNTS if name in existing)
    # In a user namespace, root's files appear as the process's own, so it can reach them all.
    namespace = ["unshare", f"--map-user={account.pw_uid}", f"--map-group={account.pw_gid}"]
    if _works(namespace):
        return namespace
    prefix = _as_account(account.pw_uid, account.pw_gid)
    for path in (*cluster.rglob("*"), cluster):
        os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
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
