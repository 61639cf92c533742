"""A schema as a provider can take it. Validation enforces what is left out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from weebill.core import schemas
from weebill.core.jsonable import Json, as_json, as_text

_DEEPEST = 6
_MOST_PARTS = 2000  # references can spell out to far more than the schema's own size
_LIMITS = (
    *("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "pattern", "format", "minItems", "maxItems"),
)


def relaxed(schema: Any, root: Json) -> Json:
    """The schema in the few keywords that every provider's constraint understands."""
    return _Rewriter(root, for_prompt=False).value(schema, ())


def spelt_out(schema: Json) -> Json:
    """A tool's parameters with no references, and with their limits in their descriptions.

    As keywords, these break a local server's grammar, or its template leaves them out.
    """
    return _Rewriter(schema, for_prompt=True).value(schema, ())


@dataclass
class _Rewriter:
    root: Json
    for_prompt: bool
    parts_left: int = _MOST_PARTS

    def value(self, schema: Any, within: tuple[Any, ...], optional: bool = False) -> Json:
        self.parts_left -= 1
        if self.for_prompt and schema in within:
            return {"description": "Nests, in the same form as the value that holds it."}
        if len(within) > _DEEPEST or within.count(schema) > 1 or self.parts_left < 0:
            return {}
        options = schemas.alternatives(schema, self.root)
        if self.for_prompt and optional:  # leaving it out says the same as its default of null
            needless = [
                o for o in options if o.get("type") == "null" and o.get("default", 0) is None
            ]
            options = [each for each in options if each not in needless] or options
        kept = [self._option(each, (*within, schema)) for each in options] or [{}]
        if len(kept) == 1:
            return kept[0]
        if not self.for_prompt:
            return {"anyOf": kept}
        about = schemas.flatten(schema, self.root).get("description", "")
        for each in (each for each in kept if each.get("description") == about):
            del each["description"]
        kinds = " or ".join(dict.fromkeys(map(_kind, kept)))
        return {"anyOf": kept, "description": f"{about} ({kinds})".lstrip()}

    def _option(self, option: Json, within: tuple[Any, ...]) -> Json:
        kept: Json = {key: option[key] for key in ("type", "description") if key in option}
        if choices := [each for each in option.get("enum", ()) if schemas.accepts(option, each)]:
            kept["enum"] = choices
        if option.get("type") == "array":
            kept |= self._items(option, within)
        elif option.get("type") == "object":
            kept |= self._fields(option, within)
        if self.for_prompt and option.get("type") != "null":
            limits = ", ".join(f"{key} {as_text(option[key])}" for key in _LIMITS if key in option)
            if limits:
                kept["description"] = f"{kept.get('description', '')} ({limits})".lstrip()
            if option.get("default") is not None:
                kept["default"] = option["default"]
        return kept

    def _items(self, option: Json, within: tuple[Any, ...]) -> Json:
        items = option.get("prefixItems") or option.get("items", {})
        if self.for_prompt and isinstance(items, list):
            return {"prefixItems": [self.value(each, within) for each in items]}
        return {"items": self.value(items, within)}

    def _fields(self, option: Json, within: tuple[Any, ...]) -> Json:
        needed, named = schemas.required(option), option.get("properties")
        kept: Json = {}
        if named is not None:
            fields = {**named, **{name: True for name in needed if name not in named}}
            kept["properties"] = {
                name: self.value(field, within, name not in needed)
                for name, field in fields.items()
                if field is not False
            }
            kept["required"] = needed
        others = option.get("additionalProperties") or bool(option.get("patternProperties"))
        if self.for_prompt:
            return kept | ({"additionalProperties": self.value(others, within)} if others else {})
        return kept and kept | {"additionalProperties": False}


def _kind(option: Json) -> str:
    choices = " or ".join(map(as_json, option.get("enum", ())))
    return choices or str(option.get("type", "anything"))
