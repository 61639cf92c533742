"""`Tool` and `tool`: a function that a model may call, and what is known about it."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict, Unpack, overload

from weebill.core import schemas
from weebill.core.arguments import several
from weebill.core.errors import DefinitionError
from weebill.core.jsonable import Json, jsonable
from weebill.core.runnable import Runnable
from weebill.core.shape import Invalid, Shape, shape_of
from weebill.tools import delegation, signature
from weebill.tools.context import ToolContext

_NAME = re.compile(r"[\w.:/-]{1,128}")
_MADE = re.compile(r"\b(Tool|Runnable)\b")


def _maps_text_to(kind: type) -> Callable[[Any], bool]:
    return lambda value: (
        isinstance(value, Mapping)
        and all(isinstance(key, str) and isinstance(item, kind) for key, item in value.items())
    )


# A truthy value such as "no" must not let a write pass for a read.
_FLAG = ("True or False", lambda value: value in (True, False, None))
_HINTS: dict[str, tuple[str, Callable[[Any], object]]] = {
    **dict.fromkeys(("read_only", "pure", "parallel_safe", "repeatable", "external"), _FLAG),
    "proactive": _FLAG,
    "description": ("text", lambda value: isinstance(value, str | None)),
    "timeout": ("above 0", lambda v: v is None or (isinstance(v, int | float) and v > 0)),
    "preview": ("a function of the arguments", lambda value: value is None or callable(value)),
    "needs": ("a list of strings", lambda value: isinstance(value, Iterable)),
    "examples": ("a dict from a request to its arguments", _maps_text_to(Mapping)),
    "supplied_by": ("a dict from a parameter to a tool's name", _maps_text_to(str)),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Tool:
    """A function and its description. It is called as `function(**arguments)`.

    Without `parameters`, a JSON Schema, they are read from the function's signature.

    Args:
        read_only: It changes nothing. If unset, a small model judges that from the description.
        pure: It changes nothing, and equal arguments give equal results.
        parallel_safe: It may run while other calls do.
        confirm: It runs only after approval. A function of the `ToolContext` says when.
        preview: A function from the arguments to the text that an approver is shown.
        repeatable: The model may make the very same call again, as when polling.
        external: It sends data off the device.
        timeout: Seconds after which the run goes on without it.
        needs: Capabilities without which it is neither shown nor run.
        returns: A type or JSON Schema for its result. If unset, its return annotation.
        examples: Requests, each with the arguments that it calls for. The model is shown them.
        supplied_by: For a parameter such as an id, the name of the tool that finds its value.
        proactive: The model may call it without an order from the user, as to take a note.
    """

    function: Callable[..., Any] = field(repr=False)
    name: str = ""
    description: str = ""
    parameters: Json = field(default=None, repr=False)  # type: ignore[arg-type]
    read_only: bool | None = None
    pure: bool = False
    parallel_safe: bool = False
    confirm: bool | Callable[[ToolContext], Any] = False
    preview: Callable[[Json], Any] | None = field(default=None, repr=False)
    repeatable: bool = False
    external: bool = False
    timeout: float | None = None
    needs: Sequence[str] = ()
    returns: Any = field(default=None, repr=False)
    examples: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)
    supplied_by: Mapping[str, str] = field(default_factory=dict, repr=False)
    proactive: bool = False

    shape: Shape = field(init=False, repr=False)
    context_parameter: str | None = field(init=False, repr=False)
    _keywords: Callable[[Any], Json] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise DefinitionError(f"A tool is a function or a Tool, not {self.function!r:.80}.")
        _refuse_factory(self.function)
        name = self.name or signature.name_of(self.function)
        self._check_hints(name)
        read = self._read(name)
        vars(self).update(
            name=name,
            description=self.description or read.description,
            parameters=read.shape.schema,
            shape=read.shape,
            context_parameter=signature.context_parameter(self.function),
            _keywords=read.keywords,
        )
        self._check_against_parameters()

    def _check_against_parameters(self) -> None:
        known = schemas.flatten(self.parameters, self.parameters).get("properties", {})
        if unknown := self.supplied_by.keys() - known.keys():
            raise DefinitionError(
                f"Tool {self.name!r}: supplied_by names {min(unknown)!r}, which is no parameter."
            )
        for request, arguments in self.examples.items():
            try:
                self.keywords(jsonable(arguments))
            except Invalid as error:
                raise DefinitionError(
                    f"Tool {self.name!r}: the example {request!r:.80} does not fit: {error}."
                ) from None

    def _check_hints(self, name: str) -> None:
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise DefinitionError(
                f"{name!r} cannot name a tool. Give name=, of up to 128 letters, digits and _ . -"
            )
        for hint, (wanted, holds) in _HINTS.items():
            if not holds(value := getattr(self, hint)):
                raise DefinitionError(f"Tool {name!r}: {hint} must be {wanted}, not {value!r:.80}.")
        if self.returns is not None:
            shape_of(self.returns)
        vars(self)["needs"] = several(self.needs)

    def _read(self, name: str) -> signature.Signature:
        if self.parameters is None:
            return signature.read_signature(self.function, name)
        try:
            shape = shape_of(self.parameters or {"type": "object", "properties": {}})
        except DefinitionError as error:
            raise DefinitionError(f"Tool {name!r}: {error}") from None
        options = schemas.alternatives(shape.schema, shape.schema)
        if not any(schemas.accepts(option, {}) for option in options):
            raise DefinitionError(f'Tool {name!r}: the "type" of its parameters must be "object".')
        return signature.Signature("", shape, dict)

    @property
    def reads(self) -> bool:
        """Whether it is declared to change nothing. Its name never says so."""
        return self.pure if self.read_only is None else self.read_only

    @property
    def _declares_a_write(self) -> bool:
        return not self.reads and (bool(self.confirm) or self.read_only is False)

    def keywords(self, arguments: Json) -> Json:
        """The function's keyword arguments for a call. Raises `Invalid`."""
        return self._keywords(self.shape.validate(copy.deepcopy(arguments)))

    def replace(self, **changes: Any) -> Tool:
        """A copy with another name, description, function or hints, and the same parameters."""
        if unknown := changes.keys() - {"function", *Hints.__annotations__}:
            raise DefinitionError(f"Tool.replace cannot change {', '.join(sorted(unknown))}.")
        changed = copy.copy(self)
        vars(changed).update(changes)
        changed._check_hints(changed.name)
        changed._check_against_parameters()
        vars(changed)["context_parameter"] = signature.context_parameter(changed.function)
        return changed

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Tool:
        # So that @tool works on a method.
        code = getattr(self.function, "__code__", None)
        if instance is None or not code or code.co_varnames[:1] != ("self",):
            return self
        return self.replace(function=self.function.__get__(instance, owner))


def _refuse_factory(function: Callable[..., Any]) -> None:
    """`tools=[calculator]` would offer the model a function that makes a calculator."""
    made = str(getattr(function, "__annotations__", {}).get("return"))
    if str(getattr(function, "__module__", "")).startswith("weebill.") and _MADE.search(made):
        name = signature.name_of(function)
        raise DefinitionError(f"{name} has not been called. Write {name}(...).")


class Hints(TypedDict, total=False):
    name: str
    description: str
    read_only: bool | None
    pure: bool
    parallel_safe: bool
    confirm: bool | Callable[[ToolContext], Any]
    preview: Callable[[Json], Any] | None
    repeatable: bool
    external: bool
    timeout: float | None
    needs: Sequence[str]
    returns: Any
    examples: Mapping[str, Mapping[str, Any]]
    supplied_by: Mapping[str, str]
    proactive: bool


@overload
def tool(function: Callable[..., Any] | Runnable, /, **hints: Unpack[Hints]) -> Tool: ...
@overload
def tool(**hints: Unpack[Hints]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | Runnable | None = None, /, **hints: Unpack[Hints]) -> Any:
    """Make a typed function a `Tool`, with the hints that `Tool` lists. It stays callable.

    An agent or any other Runnable becomes a tool that takes a `task`.
    """
    if unknown := hints.keys() - Hints.__annotations__.keys():
        known = ", ".join(Hints.__annotations__)
        raise DefinitionError(f"{min(unknown)!r} is not a tool's hint. The hints: {known}.")
    if function is None:
        return lambda function: tool(function, **hints)
    if isinstance(function, Tool):
        return function.replace(**hints) if hints else function
    if isinstance(function, Runnable):
        return Tool(**{**delegation.describe(function), **hints})
    return Tool(function=function, **hints)
