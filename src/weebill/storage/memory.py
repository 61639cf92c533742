"""The tools with which a model remembers and recalls."""

from __future__ import annotations

from weebill.core.arguments import check_count
from weebill.core.errors import UsageError
from weebill.core.store import Store
from weebill.core.trimming import clip
from weebill.storage.store import RESERVED, Lifetime, MemoryStore, expiry
from weebill.storage.user_memories import IndexedMemories, PlainMemories
from weebill.tools import Tool, ToolContext, ToolError, tool
from weebill.tools.guests import is_guest

_LISTED = 30
_PREVIEW_CHARS = 60


def memory_tools(store: Store, *, limit: int = 3, ttl: Lifetime = None) -> list[Tool]:
    """`remember`, `recall` and `list_memories`, each within the session's namespace.

    Args:
        store: `local_memory(name)`, or any object with async `get`, `set`, `delete` and `keys`.
        limit: How many memories one `recall` gives at most.
        ttl: How long what the model remembers is kept, in seconds or as a timedelta.
    """
    if not isinstance(store, Store):
        raise UsageError(
            f"memory_tools needs a store with async get, set, delete and keys, not {store!r:.80}. "
            'Try memory_tools(local_memory("name")).'
        )
    check_count("limit", limit)
    expiry(ttl)
    copies = MemoryStore()

    def memories_of(context: ToolContext | None) -> IndexedMemories | PlainMemories:
        namespace = context.namespace if context else None
        if is_guest(namespace):
            raise ToolError(
                "There is no memory, since the server does not know whose it would be. "
                "The client must send a `user`, or the header Weebill-User."
            )
        if isinstance(store, MemoryStore):
            return IndexedMemories(store.namespace(namespace))
        return PlainMemories(store, namespace, copies)

    @tool(read_only=False, proactive=True)
    async def remember(key: str, value: str, context: ToolContext | None = None) -> str:
        """Save a fact in memory for later.

        Args:
            key: What the fact is about.
            value: The fact.
        """
        if not key.strip() or not value.strip():
            raise ToolError("Nothing was saved: give both a key and a value.")
        if key.startswith(RESERVED):
            raise ToolError(f"Nothing was saved: a key cannot start with {RESERVED}")
        earlier = await memories_of(context).get(key)
        await memories_of(context).set(key, value, ttl)
        return "Saved." if earlier in (None, value) else f"Saved, in place of: {_cut(earlier)}"

    @tool(read_only=True, parallel_safe=True)
    async def recall(query: str, context: ToolContext | None = None) -> str:
        """Search memory for facts that were saved earlier.

        Args:
            query: What to look for.
        """
        exact = await memories_of(context).get(query)
        found = {} if exact is None else {query: exact}
        found |= {hit.source: hit.text for hit in await memories_of(context).search(query, limit)}
        lines = [f"{key}: {value}" for key, value in found.items()][:limit]
        return "\n".join(lines) or "Nothing about that is in memory."

    @tool(read_only=True, parallel_safe=True)
    async def list_memories(context: ToolContext | None = None) -> str:
        """List everything that is saved in memory."""
        memories = memories_of(context)
        keys = await memories.keys()
        lines = [f"{key}: {_cut(await memories.get(key))}" for key in keys[-_LISTED:]]
        if len(keys) > _LISTED:
            lines.append(f"({len(keys) - _LISTED} more are not shown. Search with recall.)")
        return "\n".join(lines) or "Memory is empty."

    return [remember, recall, list_memories]


def _cut(value: object) -> str:
    return clip(" ".join(str(value).split()), _PREVIEW_CHARS)
