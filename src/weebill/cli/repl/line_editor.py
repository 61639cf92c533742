"""The prompt of `chat`: editing, several lines, history and completion."""

from __future__ import annotations

from collections.abc import Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from weebill.cli.repl.slash_commands import ChatCommands
from weebill.core.privacy import is_private
from weebill.core.terminal import one_line

_QUOTES = '"""'
_TAKE_A_PATH = ("attach", "save")
_STYLE = {
    "prompt": "bold",
    "completion-menu": "bg:default default",
    "completion-menu.completion": "bg:default ansicyan",
    "completion-menu.meta.completion": "bg:default ansibrightblack",
    "completion-menu.completion.current": "bg:default ansicyan reverse",
    "completion-menu.meta.completion.current": "bg:default default",
}


class LineEditor:
    def __init__(self, commands: ChatCommands, history: History) -> None:
        self._prompt: PromptSession[str] = PromptSession(
            "› ",
            multiline=True,
            prompt_continuation=lambda _width, _line, wrapped: "  " if wrapped else "… ",
            history=history,
            completer=_CommandCompleter(commands),
            # Room for the menu is reserved only while this holds.
            complete_while_typing=Condition(lambda: self._typed.startswith("/")),
            key_bindings=_keys(),
            enable_open_in_editor=not is_private(),  # the editor is given a file
            enable_suspend=True,
            style=Style.from_dict(_STYLE),
            output=create_output(always_prefer_tty=True),
        )

    @property
    def _typed(self) -> str:
        return self._prompt.default_buffer.text

    def read(self) -> str:
        """Raises `EOFError` for Ctrl-D, and `KeyboardInterrupt` for Ctrl-C at an empty prompt."""
        text = self._prompt.prompt()
        if text.startswith(_QUOTES) and text.endswith(_QUOTES) and text.count(_QUOTES) == 2:
            return text[len(_QUOTES) : -len(_QUOTES)].strip("\n")
        return text


def _keys() -> KeyBindings:
    keys = KeyBindings()
    writing = has_focus("DEFAULT_BUFFER")

    @keys.add("enter", filter=writing)
    def send_or_go_on(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.text.startswith(_QUOTES) and buffer.text.count(_QUOTES) == 1:
            buffer.insert_text("\n")
        elif buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter", filter=writing)
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("c-c", filter=writing)
    def clear_or_leave(event: KeyPressEvent) -> None:
        if event.current_buffer.text:
            event.current_buffer.text = ""
        else:
            event.app.exit(exception=KeyboardInterrupt)

    return keys


class _CommandCompleter(Completer):
    def __init__(self, commands: ChatCommands) -> None:
        self._commands = commands

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        name, space, argument = document.text_before_cursor.partition(" ")
        if not name.startswith("/"):
            return
        if not space:
            for command, purpose in self._commands.purposes().items():
                if f"/{command}".startswith(name):
                    yield Completion(f"/{command}", -len(name), display_meta=purpose)
        elif name[1:] in _TAKE_A_PATH:
            yield from PathCompleter(expanduser=True).get_completions(Document(argument), event)
        else:
            for choice in self._commands.choices(name[1:]):
                if choice.startswith(argument):
                    yield Completion(choice, -len(argument), display=one_line(choice))
