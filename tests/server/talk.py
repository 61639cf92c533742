"""What the tests of the server say to it."""

import json

from weebill import Agent, tool
from weebill.testing import ScriptedModel


def function(name, description, **properties):
    schema = {name: {"type": kind} for name, kind in properties.items()}
    parameters = {"type": "object", "properties": schema, "required": list(schema)}
    return {"name": name, "description": description, "parameters": parameters}


def nested(*functions):
    return [{"type": "function", "function": each} for each in functions]


FIND = function("find_order", "Look up an order.", order_id="string")
CANCEL = function("cancel_order", "Cancel an order.", order_id="string")
TOOLS = nested(FIND, CANCEL)


def user(text):
    return {"role": "user", "content": text}


def result_of(call, text):
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def ask(client, *messages, model="scripted", **options):
    listed = [user(each) if isinstance(each, str) else each for each in messages]
    return client.chat.completions.create(model=model, messages=listed, **options)


def reply(client, *messages, **options):
    return ask(client, *messages, **options).choices[0].message


def calls_in(message):
    listed = message.tool_calls or ()
    return [(each.function.name, json.loads(each.function.arguments)) for each in listed]


def echo(**options):
    """An agent that replies with all that its model was shown."""
    model = ScriptedModel(lambda request: " | ".join(each.content for each in request.messages))
    return Agent(model=model, **options)


def cashier(paid, turns, **options):
    @tool(confirm=True)
    def pay(amount: int) -> str:
        """Send money."""
        paid.append(amount)
        return "Paid."

    return Agent("A secret instruction.", tools=[pay], model=ScriptedModel(turns), **options)
