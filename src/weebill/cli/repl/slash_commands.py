"""The /commands of `weebill chat`. A method's docstring is its line in /help."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from pathlib import Path

import click
from rich.text import Text

from weebill.agent import Retry, Session
from weebill.cli.agents.agent_options import AgentOptions
from weebill.cli.agents.servers import ModelServer, address_in
from weebill.cli.conversation.dialogue import TerminalDialogue
from weebill.cli.conversation.preview import model_names
from weebill.cli.display.indenting import Hanging
from weebill.cli.display.output import Output
from weebill.cli.display.trace_tree import print_tree
from weebill.cli.inputs import params
from weebill.cli.inputs.attachments import Attachment, Document, as_typed, read_attachment
from weebill.cli.repl.recap import as_markdown
from weebill.core import bridge, files
from weebill.core.errors import UsageError
from weebill.core.privacy import SWITCH, is_private
from weebill.core.terminal import one_line, printable, printable_json
from weebill.models.catalogue import CATALOGUE
from weebill.models.registry import OneModel
from weebill.tools import Tool
from weebill.tools.toolbox import known_tools
from weebill.trace.captions import totals_parts

_ALIASES = {"quit": "exit", "bye": "exit", "?": "help", "clear": "reset"}
_KEYS = (
    'Alt-Enter, or \\ at the end of a line, starts a new line, and """ starts several. '
    "Up and Ctrl-R find earlier messages. Tab completes. Ctrl-C stops an answer."
)


class Leave(Exception):
    pass


class ChatCommands:
    def __init__(
        self,
        out: Output,
        dialogue: TerminalDialogue,
        options: AgentOptions,
        attached: list[Attachment],
    ) -> None:
        self.attached = attached
        """What goes with the next message."""
        self._out = out
        self._dialogue = dialogue
        self._server = options.server()
        self._encoding = options.encoding
        self._exported: set[Path] = set()
        self._commands: dict[str, Callable[[str], None]] = {
            "attach": self._attach,
            "tools": self._tools,
            "system": self._system,
            "model": self._model,
            "retry": self._retry,
            "rewind": self._rewind,
            "reset": self._reset,
            "save": self._save,
            "revoke": self._revoke,
            "trace": self._trace,
            "usage": self._usage,
            "help": self._help,
            "exit": self._exit,
        }

    def run(self, name: str, argument: str) -> None:
        if (command := self._commands.get(_ALIASES.get(name, name))) is None:
            raise UsageError(f"There is no command /{name}. /help lists them.")
        try:
            command(argument.strip())
        except click.BadParameter as error:
            raise UsageError(f"/{name}: {error.message}") from None

    def purposes(self) -> dict[str, str]:
        return {name: inspect.getdoc(command) or "" for name, command in self._commands.items()}

    def choices(self, name: str) -> list[str]:
        """What may follow a command."""
        if name == "tools" and (session := self._dialogue.session):
            return list(known_tools(session.agent.tools))
        return {"model": list(CATALOGUE), "rewind": ["force"]}.get(name, [])

    @property
    def _session(self) -> Session:
        if self._dialogue.session is None:
            raise UsageError("That is for an Agent. A workflow keeps no conversation.")
        return self._dialogue.session

    def _changed(self, news: str) -> None:
        if self._dialogue.saved_as:
            self._session.save_sync()
        self._out.note(f"  {news}")

    def _attach(self, file: str) -> None:
        """Send FILE with the next message: a document, an image or a sound."""
        if not file:
            raise UsageError("Name a file, as in /attach report.pdf.")
        path = params.FILE.convert(_unquoted(file), None, None)
        self.attached.append(read := read_attachment(self._out, path, self._encoding))
        what = f"{len(read.text):,} characters" if isinstance(read, Document) else read.kind
        self._out.note(f"  {path.name} ({what}) goes with your next message.")

    def _tools(self, name: str) -> None:
        """List the tools. With a NAME, show all that the model is told of it."""
        tools = {tool.name: tool for tool in bridge.block(self._session.agent.list_tools)}
        if name and name not in tools:
            raise UsageError(f"There is no tool {name!r:.80}. /tools lists them.")
        if not tools:
            self._out.note("  There are no tools. --agent, --mcp and --docs add some.")
        for tool in [tools[name]] if name else tools.values():
            signature = one_line(f"{tool.name}({', '.join(tool.parameters.get('properties', ()))})")
            head = Text.assemble((signature, "cyan"), (self._traits(tool), "dim"))
            self._out.console.print(Hanging("  ", head))
            about = printable(tool.description) if name else one_line(tool.description, 150)
            schema = printable_json(tool.parameters, 2) if name else ""
            for text in filter(None, [about, schema]):
                self._out.console.print(Hanging("    ", text))

    def _traits(self, tool: Tool) -> str:
        asks = "allowed always" if tool.name in self._session.allowed else "needs approval"
        traits = {"reads only": tool.reads, asks: tool.confirm, "leaves the device": tool.external}
        return "".join(f" · {trait}" for trait, holds in traits.items() if holds)

    def _system(self, text: str) -> None:
        """Show the instruction. With TEXT, replace it; with -, remove it."""
        session = self._session
        if text:
            session.agent = session.agent.replace(instruction=None if text == "-" else text)
        if instruction := session.agent._settings.instruction_for(session.state):
            self._out.note(f"  {'The instruction is now:' if text else 'The instruction is:'}")
            self._out.console.print(Hanging("  ", printable(instruction)))
        else:
            self._out.note("  There is no instruction.")

    def _model(self, words: str) -> None:
        """Show the model. With a NAME, or an ADDRESS and a NAME, go on with that one."""
        if words:
            model, server = self._model_named(params.LINE.convert(words, None, None))
            self._session.switch(model)
            self._server = server
        self._out.note(f"  {' or '.join(model_names(self._session.agent))}")

    def _model_named(self, words: str) -> tuple[OneModel, ModelServer | None]:
        agent, server = self._session.agent, self._server
        first, _, name = words.partition(" ")
        if address := address_in(first):
            server = server if server and server.address == address else ModelServer(address)
            return server.model(name.strip() or None, agent.window), server
        try:
            model_names(agent.replace(model=words))
        except UsageError:
            if server is None:
                raise
            return server.model(words, agent.window), server
        return words, None

    def _retry(self, _: str) -> None:
        """Answer the last message again. No finished call is repeated."""
        if not self._session.history:
            raise UsageError("There is no message to answer again.")
        self._dialogue.say(Retry())

    def _rewind(self, how: str) -> None:
        """Take back the last message. With `force`, also one that has changed something."""
        if not self._session.history:
            raise UsageError("There is no message to take back.")
        text = self._session.rewind(force=how.lower() in ("force", "force=true"))
        self._changed(f"Took back: {one_line(as_typed(text), 60)}")

    def _reset(self, _: str) -> None:
        """Forget the conversation."""
        self._session.reset()
        self.attached.clear()
        self._changed("The conversation is forgotten.")

    def _save(self, name: str) -> None:
        """Keep the conversation as the session NAME, or write it to FILE.md."""
        if is_private():
            raise UsageError(f"/save writes content to the disk, which {SWITCH} forbids.")
        name = _unquoted(name)
        if name.lower().endswith((".md", ".markdown", ".txt")) or Path(name).name != name:
            self._export(params.NEW_FILE.convert(name, None, None))
            return
        id = name or self._dialogue.saved_as or time.strftime("chat-%Y%m%d-%H%M%S")
        if id != self._dialogue.saved_as:
            self._dialogue.save_as(self._session, params.ID.convert(id, None, None))
        self._out.note(f"  Saved, as each turn will be. To come back, add `--session {id}`.")

    def _export(self, path: Path) -> None:
        if path.exists() and path not in self._exported:
            raise UsageError(f"{path} is there already. Name a new file.")
        if not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent}.")
        files.save(path, as_markdown(self._session.history).encode())
        self._exported.add(path)
        self._out.note(f"  Wrote {path}.")

    def _revoke(self, _: str) -> None:
        """Ask again about the tools that you have allowed always."""
        names = ", ".join(sorted(self._session.allowed))
        self._session.revoke()
        self._changed(
            f"You will be asked again about {names}." if names else "No tool was allowed."
        )

    def _trace(self, _: str) -> None:
        """Show the last turn, with all that the model was sent."""
        if not self._dialogue.last_events:
            raise UsageError("There is no turn to show yet.")
        print_tree(self._out, self._dialogue.last_events, full=True)

    def _usage(self, _: str) -> None:
        """Show the tokens and time so far, and how full the window is."""
        parts = totals_parts(self._dialogue.meter.total)
        if (session := self._dialogue.session) and session.window.total:
            parts.append(f"window: {session.window.used:,} of {session.window.total:,}")
        self._out.note(f"  {' · '.join(parts)}")

    def _help(self, _: str) -> None:
        """Show this list."""
        for name, purpose in self.purposes().items():
            self._out.console.print(Hanging(f"  /{name:<8}", purpose, lead_style="cyan"))
        self._out.console.print(Hanging("  ", _KEYS, "dim"))

    def _exit(self, _: str) -> None:
        """Leave."""
        raise Leave


def _unquoted(path: str) -> str:
    """As a terminal writes a file that is dropped on it."""
    if len(path) > 1 and path[0] == path[-1] and path[0] in "'\"":
        return path[1:-1]
    return path.replace("\\ ", " ")
