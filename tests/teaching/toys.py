"""A base that trains in a moment, and a small application to teach it."""

import json

from engine.toy import write_checkpoint

from weebill.core.messages import Call, Message
from weebill.teaching.lessons import Candidate, Condition, Dialogue, Intent
from weebill.tools import tool
from weebill.tools.result_messages import result_message


def write_base(folder, **config):
    """The engine's toy, with all that Transformers needs to read its tokeniser."""
    weights = write_checkpoint(folder, **{"max_position_embeddings": 8192, **config})
    tokeniser = json.loads((folder / "tokenizer.json").read_text())
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    tokeniser["added_tokens"] = [each | flags for each in tokeniser["added_tokens"]]
    tokeniser["pre_tokenizer"]["trim_offsets"] = True
    tokeniser["model"]["merges"] = ["t h", "th e"]
    (folder / "tokenizer.json").write_text(json.dumps(tokeniser))
    return weights


@tool(read_only=True)
def find_pet(name: str) -> dict:
    """Find a pet."""
    return {"pet_id": "P7", "kg": 12}


@tool
def set_weight(pet_id: str, kg: float, checked: bool = False) -> str:
    """Set a pet's weight."""
    return "ok"


def step(name, result, /, **arguments):
    call = Call(name, arguments)
    return Message("assistant", calls=(call,)), result_message(call, result, ok=True)


def weighing(name="Rex", *, conditional=False):
    """A look-up, a write of a sum, and a reply."""
    request = f"Add 2 kilos to {name}" + (" if he is under 20." if conditional else ".")
    write = step("set_weight", "ok", kg=14, pet_id="P7")
    condition = Condition(field="kg", operator="is less than", value=20, met=True)
    return Dialogue(
        application="vet",
        instruction="You run a vet's desk.",
        tools=(find_pet, set_weight),
        messages=(
            Message("user", request),
            *step("find_pet", '{"pet_id": "P7", "kg": 12}', name=name),
            *write,
            Message("assistant", "It is 14 now."),
        ),
        language="en",
        kind="chain",
        intents=(Intent(at=0, orders_change=True, condition=condition if conditional else None),),
        candidates=(Candidate(at=3, call=write[0].calls[0], wanted=True),),
        writes={"find_pet": False, "set_weight": True},
    )
