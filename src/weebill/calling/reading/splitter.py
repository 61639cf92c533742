"""Splits streamed text into words for the user, thinking, and calls that came as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from weebill.calling.reading.parsing import read_calls, whole_calls
from weebill.calling.reading.reasoning import CLOSING, TAGS, Place
from weebill.calling.view import Say
from weebill.core.lenient_json import Unreadable, closing_index
from weebill.models.contract import ProposedCall

# Each opening mark, with the one that closes it. None runs to the end of the reply.
_CALLS: dict[str, str | None] = {
    "<tool_call>": "</tool_call>",
    "<tool_calls>": "</tool_calls>",
    "<function_call>": "</function_call>",
    "<|tool_call_start|>": "<|tool_call_end|>",
    "<function_calls>": "</function_calls>",
    "<TOOLCALL>": "</TOOLCALL>",
    "<tool_use>": "</tool_use>",
    "<function-call>": "</function-call>",
    "<functioncall>": "</functioncall>",
    "[TOOL_REQUEST]": "[END_TOOL_REQUEST]",
    "<｜tool▁call▁begin｜>": "<｜tool▁call▁end｜>",
    "<|tool_call>": "<tool_call|>",
    "<start_function_call>": "<end_function_call>",
    "<|START_ACTION|>": "<|END_ACTION|>",
    "<function=": "</function>",
    '<invoke name="': "</invoke>",
    '<function name="': "</function>",
    "<|tool_call|>": None,
    "<|python_tag|>": None,
    "[TOOL_CALLS]": None,
}
_STRAY = (
    *("</tool_call>", "<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
    "<|start|>assistant<|channel|>final<|message|>",
)
_LONG = 2000
_STARTS_A_CALL = re.compile(r"""(```\w*\s*)?(\[\s*)?(\{\s*(["']|name:)|[\w.-]+\()""")
_MAY_START_A_CALL = re.compile(r"(`{1,2}|```\w*\s*)?(\[\s*)?(\{\s*\w{0,4}|[\w.-]*)")
_NAMES_ARGUMENTS = re.compile(r"""["'](arguments|parameters)["']\s*:""")


class Splitter:
    """Feed it a reply in pieces of any size: the outcome is the same.

    Without tools nothing counts as a call. White space at either end of the words is dropped.
    """

    def __init__(
        self,
        tools: Collection[str],
        say: Say,
        think: Say,
        retract: Callable[[], object] = lambda: None,
    ) -> None:
        """`retract` is told when all that was said so far turns out to have been reasoning."""
        self.calls: list[ProposedCall] = []
        self.unreadable: list[str] = []
        """Why each thing that was meant as a call could not be read."""
        self.text = ""
        self.reasoned = False
        self.unopened: str | None = None
        """The opening tag of reasoning that came without one."""
        self._tools = tools
        self._say = say
        self._think = think
        self._retract = retract
        self._marks = [*TAGS, *CLOSING, *_STRAY, *(_CALLS if tools else ())]
        self._held = ""
        self._space = ""
        self._inside: str | None = None
        self._look_again = 0
        self._place = Place()
        self._mentioned: dict[str, int] = {}  # by closing tag: the calls before its opening one
        self._cut_off = False

    def feed(self, text: str) -> None:
        self._held += text
        if len(self._held) < self._look_again:
            return
        while self._held and self._advance(ended=False):
            pass
        # Reading a long call anew for each piece would take quadratic time.
        self._look_again = len(self._held) * 9 // 8 if len(self._held) > _LONG else 0

    def end(self, cut_off: bool = False) -> None:
        """Of a reply that was `cut_off`, the whole calls are kept and a torn last one dropped."""
        self._cut_off = cut_off
        while self._held:
            self._advance(ended=True)
        if cut_off and self.calls:
            self.unreadable.clear()

    def _advance(self, ended: bool) -> bool:
        """Settle the start of what is held. False means that more text is needed."""
        if self._inside in TAGS:
            return self._thinking(TAGS[self._inside], ended)
        if self._inside:
            return self._tagged_call(self._inside, ended)
        held, marks = self._held, () if self._opens_code() else self._marks
        mark = next((mark for mark in marks if held.startswith(mark)), None)
        if mark in TAGS:
            return self._opening_tag(mark, ended)
        if mark in CLOSING:
            return self._closing_tag(mark, ended)
        if mark in _STRAY and self._place.quoted:
            self._release(len(mark))
            return True
        if mark:
            self._inside = None if mark in _STRAY else mark
            self._held = held if mark in _CALLS else held[len(mark) :]
            return True
        if any(mark.startswith(held) for mark in marks):
            if not ended:
                return False
            if len(held) > 4 and any(mark.startswith(held) for mark in _CALLS if self._tools):
                self._held = ""
                self.unreadable.append("it stops before its end")
                return True
        settled = self._bare_call(ended) if self._tools else None
        if settled is not None:
            return settled
        plain = re.match(r"\s+|[^<\[{`\n]+|.", held)
        self._release(plain.end() if plain else 1)
        return True

    def _opens_code(self) -> bool:
        """A mark just after an opening backtick is being spoken of, not used."""
        if self._space or not self.text.endswith("`") or self.text.endswith("``"):
            return False
        return self.text.rpartition("\n")[2].count("`") % 2 == 1

    def _opening_tag(self, tag: str, ended: bool) -> bool:
        """It marks reasoning at the start of a reply; later, only if set apart and closed."""
        rest = self._held[len(tag) :]
        if self.text:
            if not rest and not ended:
                return False
            if not self._place.opens(rest[:1]):
                self._mentioned[TAGS[tag]] = len(self.calls)
                self._release(len(tag))
                return True
            if TAGS[tag] not in rest and not (ended and self._cut_off):
                if ended:
                    self._release(len(self._held))
                return ended
        self._inside, self._held, self.reasoned = tag, rest, True
        return True

    def _closing_tag(self, tag: str, ended: bool) -> bool:
        rest = self._held[len(tag) :]
        if not ended and not (rest.strip() if self.reasoned else rest):
            return False
        calls_before = self._mentioned.pop(tag, None)
        paired = calls_before is not None and not self._place.starts_a_line
        if paired or not self._place.closes(rest[:1]):
            if paired and not self._place.quoted:
                del self.calls[calls_before:]
            self._release(len(tag))
            return True
        self._held = rest
        if self.reasoned and not rest.strip():  # one too many, after the answer
            return True
        if self.text:
            self._think(self.text)
            self._retract()
        self.unopened = self.unopened if self.reasoned else CLOSING[tag]
        self.text = self._space = ""
        self.calls, self.unreadable, self.reasoned, self._place = [], [], True, Place()
        return True

    def _thinking(self, closing: str, ended: bool) -> bool:
        thought, found, rest = self._held.partition(closing)
        if not found and not ended:
            kept = max((n for n in range(len(closing)) if thought.endswith(closing[:n])), default=0)
            thought, rest = thought[: len(thought) - kept], thought[len(thought) - kept :]
        if thought:
            self._think(thought)
        self._held = rest
        if found:
            self._inside = None
        return bool(found)

    def _tagged_call(self, opening: str, ended: bool) -> bool:
        held, closing = self._held, _CALLS[opening]
        start = len(held) - len(held[len(opening) :].lstrip())
        end = held.find(closing, start) if closing else -1
        if end >= 0 and held[start : start + 1] in ("{", "["):  # the mark may be inside a string
            end = held.find(
                str(closing), closing_index(held, start) or (end if ended else len(held))
            )
        if end < 0 and not ended:
            return False
        after = len(held) if end < 0 else end + len(str(closing))
        whole = opening.startswith(("<function=", "<function ", "<invoke "))
        body = held[:after] if whole else held[start : len(held) if end < 0 else end]
        for part in body.split(opening) if closing is None else [body]:
            try:
                self.calls += read_calls(part.replace("<|/tool_call|>", ""), between=opening)
            except Unreadable as error:
                self.unreadable.append(str(error))
                self.calls += whole_calls(part) if self._cut_off else []
        self._held, self._inside = held[after:], None
        return True

    def _bare_call(self, ended: bool) -> bool | None:
        """Settle JSON, a fence or `name(...)` that may be a call. None if it cannot be one."""
        held = self._held
        if held[0] not in "{[`" and not self._opens_with_tool():
            return self._action(ended)
        if not _STARTS_A_CALL.match(held):
            return False if not ended and _MAY_START_A_CALL.fullmatch(held) else None
        if held[0] == "`":
            end = held.find("```", 3) + 3 if "```" in held[3:] else None
        else:
            end = closing_index(held, 0 if held[0] in "{[" else held.index("("))
        if end is None and not ended:
            return False
        body = held[:end]
        if not self._take_calls(body):
            self._release(len(body))
        else:
            self._held = held[len(body) :]
        return True

    def _opens_with_tool(self) -> bool:
        return self._at_line_start() and any(
            f"{name}(".startswith(self._held[: len(name) + 1]) for name in self._tools
        )

    def _at_line_start(self) -> bool:
        return not self.text or "\n" in self._space

    def _action(self, ended: bool) -> bool | None:
        """Settle `Action: name`, then `Action Input: {...}`, as older prompts taught models."""
        held = self._held
        if not (self._at_line_start() and "Action: ".startswith(held[:8])):
            return None
        openings = [f"Action: {name}\nAction Input: {{" for name in self._tools]
        if not held.startswith(tuple(openings)):
            return False if not ended and any(each.startswith(held) for each in openings) else None
        end = closing_index(held, held.index("{"))
        if end is None and not ended:
            return False
        self.calls += read_calls(held[:end])
        self._held = held[end or len(held) :]
        return True

    def _take_calls(self, body: str) -> bool:
        # Without a tag, only something that names a real tool, or is shaped like a call, is one.
        shaped = bool(_NAMES_ARGUMENTS.search(body))
        try:
            calls = read_calls(body)
        except Unreadable as error:
            torn_list = whole_calls(body) if self._cut_off else []
            if any(call.name in self._tools for call in torn_list):
                self.calls += torn_list
                return True
            # A call of a real tool in a form that cannot be read goes back for repair.
            attempted = body.startswith(tuple(f'{name}("' for name in self._tools))
            meant = attempted or (shaped and any(name in body for name in self._tools))
            self.unreadable += [str(error)] * meant
            return meant
        known = any(call.name in self._tools for call in calls)
        meant = known or (shaped and not self.text)
        self.calls += calls * meant
        return meant

    def _release(self, length: int) -> None:
        self._place.advance(self._held[:length])
        piece, self._held = self._space + self._held[:length], self._held[length:]
        words = piece.rstrip()
        self._space = piece[len(words) :]
        words = words if self.text else words.lstrip()
        if words:
            self.text += words
            self._say(words)


def strip_reasoning(text: str) -> str:
    """A whole reply without its reasoning, and without white space at either end."""
    splitter = Splitter((), lambda _: None, lambda _: None)
    splitter.feed(text)
    splitter.end()
    return splitter.text
