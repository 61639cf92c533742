"""The loop of `weebill chat`: it reads lines, and tells messages from /commands."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from rich.text import Text

from weebill.cli.conversation.dialogue import TerminalDialogue
from weebill.cli.conversation.preview import model_names
from weebill.cli.display.output import Output
from weebill.cli.inputs.attachments import as_typed, with_attachments
from weebill.cli.inputs.reading import at_a_terminal, read_text
from weebill.cli.repl.recap import show_last_turns
from weebill.cli.repl.slash_commands import ChatCommands, Leave
from weebill.core.errors import SessionConflict, WeebillError
from weebill.core.terminal import one_line
from weebill.tools.toolbox import known_tools

_COMMAND = re.compile(r"/([a-z?]+)(?:\s+(.*))?", re.DOTALL)


class Repl:
    def __init__(self, out: Output, dialogue: TerminalDialogue, commands: ChatCommands) -> None:
        self._out = out
        self._dialogue = dialogue
        self._commands = commands

    def run(self, facts: list[str]) -> int:
        self._load()
        with contextlib.suppress(Leave, EOFError):
            if at_a_terminal():
                self._greet(facts)
                self._catch_up()
                self._converse()
            for line in read_text(None).split("\n"):
                self._handle(line)
        return 0 if self._dialogue.all_done or at_a_terminal() else 1

    def _load(self) -> None:
        if self._dialogue.saved_as and self._dialogue.session:
            self._dialogue.session.load_sync()

    def _converse(self) -> None:
        from weebill.cli.repl.input_history import InputHistory
        from weebill.cli.repl.line_editor import LineEditor

        dialogue = self._dialogue
        earlier = dialogue.session.history if dialogue.session else []
        typed = [as_typed(message.content) for message in earlier if message.role == "user"]
        # A session's lines stay in the session, so that deleting it leaves none behind.
        history = InputHistory(self._out, typed, on_disk=dialogue.log is not None)
        editor = LineEditor(self._commands, history)
        while True:
            history.on_disk &= not dialogue.saved_as
            self._out.write("\n")
            line = editor.read()
            with self._outlived():
                self._handle(line)

    @contextlib.contextmanager
    def _outlived(self) -> Iterator[None]:
        """The conversation outlives a turn that fails or is stopped."""
        try:
            yield
        except KeyboardInterrupt:
            self._out.note("  Stopped.")
        except Leave:
            raise
        except Exception as error:
            if isinstance(error, SessionConflict) and self._dialogue.saved_as:
                self._load()
                told = "Another program is writing this session. Its version is loaded now."
                self._out.note(f"  Stopped. {told}", "yellow")
            else:
                kind = "error" if isinstance(error, WeebillError) else type(error).__name__
                self._out.note(f"  {kind}: {error}", "red")

    def _catch_up(self) -> None:
        """Show where a saved session stands, and take up a turn that did not end."""
        if (session := self._dialogue.session) is None:
            return
        show_last_turns(self._out, session.history)
        if session.pending:
            with self._outlived():
                self._dialogue.answer_pending()
        elif session.history and session.history[-1].role in ("user", "tool"):
            told = "This turn did not end. /retry goes on with it, and makes no change twice."
            self._out.note(f"  {told}", "yellow")

    def _handle(self, line: str) -> None:
        if found := _COMMAND.fullmatch(line.strip()):
            self._commands.run(found[1], found[2] or "")
        elif line.strip():
            attached, self._commands.attached = self._commands.attached, []
            self._dialogue.say(with_attachments(line, attached))

    def _greet(self, more: list[str]) -> None:
        session, facts = self._dialogue.session, ["each message starts afresh"]
        if session:
            facts = [" or ".join(model_names(session.agent))]
            if tools := list(known_tools(session.agent.tools)):
                facts.append(", ".join(tools) if len(tools) < 5 else f"{len(tools)} tools")
            if self._dialogue.saved_as:
                turns = sum(message.role == "user" for message in session.history)
                facts.append(f"session {self._dialogue.saved_as}, turn {turns + 1}")
        name = "weebill" if self._dialogue.app.name == "agent" else self._dialogue.app.name
        rest = "".join(f" · {one_line(fact)}" for fact in [*facts, *more])
        self._out.console.print(Text.assemble((one_line(name), "bold"), (rest, "dim")))
        self._out.console.print("/help lists the commands. Ctrl-D leaves.", style="dim")
