"""`weebill sessions`: the conversations that `--session` has saved."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from weebill.cli.conversation.session_store import session_store
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import ID
from weebill.core.errors import FormatError, UsageError
from weebill.core.jsonable import Json
from weebill.core.store import SESSIONS
from weebill.core.terminal import one_line

if TYPE_CHECKING:
    pass


@click.command()
@click.option("--delete", type=ID, multiple=True, help="Delete this conversation and its log.")
@with_output
def sessions(out: Output, delete: tuple[str, ...]) -> None:
    """List the conversations that --session has saved, the latest last."""
    from weebill.core import bridge

    if delete:
        out.check_fields(["id"])
        bridge.block(lambda: _delete(delete))
        out.records(({"id": id} for id in delete), line=lambda row: f"Deleted {row['id']}.")
        return
    out.check_fields(["id", "turns", "last", "pending"])

    def last(row: Json) -> str:
        waiting = f"waits for approval of {row['pending']['name']}" if row["pending"] else ""
        return waiting or one_line(row["last"], 60)

    out.records(
        bridge.block(_listing),
        {"id": "id", "turns": "turns", "last message": last},
        empty="No conversation is saved. `weebill chat --session ID` starts one.",
    )


async def _listing() -> list[Json]:
    from weebill.agent import Agent
    from weebill.cli.inputs.attachments import as_typed

    store, rows = session_store(), []
    for key in [key for key in await store.keys() if key.startswith(SESSIONS)]:
        row: Json = {"id": key.rpartition(":")[2], "turns": None, "last": "", "pending": None}
        try:
            session = await Agent().session(id=row["id"], store=store).load()
        except FormatError as error:
            rows.append(row | {"last": str(error)})
            continue
        asked = [as_typed(each.content) for each in session.history if each.role == "user"]
        pending = session.pending and session.pending.to_dict()
        rows.append(row | {"turns": len(asked), "last": "".join(asked[-1:]), "pending": pending})
    return rows


async def _delete(ids: tuple[str, ...]) -> None:
    from weebill.agent import session_key
    from weebill.cli.conversation.logs import session_log

    store = session_store()
    for id in ids:
        if await store.get(session_key(id)) is None and not session_log(id).exists():
            raise UsageError(f"There is no session {id!r}. See `weebill sessions`.")
    for id in ids:
        await store.delete(session_key(id))
        session_log(id).unlink(missing_ok=True)
