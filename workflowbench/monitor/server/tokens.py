"""Access tokens. They are long and random, so a plain SHA-256 is all that need be stored."""

import hashlib
import re
import secrets
import time
from collections.abc import Sequence

from sqlmodel import Session, col, select

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.monitor.server.database import MonitorDatabase, Token, audit

ROLES = ("viewer", "operator")

_ACTOR = "(command line)"


def create(database: MonitorDatabase, name: str, role: str) -> str:
    """Make a token, and return its secret, which cannot be had again."""
    check_choice("role", role, ROLES)
    if not re.fullmatch(r"[\w.@-]{1,64}", name):
        raise WorkflowBenchError("a token's name is 1 to 64 letters, digits, or any of . _ @ -")
    secret = f"wb_{secrets.token_urlsafe(32)}"
    with database.writing() as session:
        if any(token.name == name for token in listed(session)):
            raise WorkflowBenchError(
                f"the name {name!r} has been used; the audit log needs a new one"
            )
        session.add(Token(name=name, role=role, digest=_digest(secret)))
        audit(session, _ACTOR, "create_token", name=name, role=role)
    return secret


def revoke(database: MonitorDatabase, name: str) -> None:
    with database.writing() as session:
        live = {token.name: token for token in listed(session) if not token.revoked}
        if not live:
            raise WorkflowBenchError("there is no token to revoke")
        check_choice("token", name, live)
        live[name].revoked = time.time()
        audit(session, _ACTOR, "revoke_token", name=name)


def listed(session: Session) -> Sequence[Token]:
    return session.exec(select(Token).order_by(col(Token.id))).all()


def find(session: Session, secret: str) -> Token | None:
    token = session.exec(select(Token).where(Token.digest == _digest(secret))).first()
    return None if token is None or token.revoked else token


def are_in_use(session: Session) -> bool:
    """Revoked tokens count, or revoking the last one would open the server to all."""
    return session.exec(select(Token.id).limit(1)).first() is not None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
