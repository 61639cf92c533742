"""A shop whose assistant, filter and form filler all run in the visitor's tab.

weebill web build examples/shop/app.py -o site --model weebill-350m
weebill web serve site
"""

from dataclasses import dataclass
from typing import Literal

from weebill import Agent
from weebill.browser import call_page, webmcp_tools

SITE = """You help customers of Saltbush, an outdoor shop. Answer in one short sentence.
Delivery takes three days, and is free from $75. Returns are free for 30 days."""

tools = webmcp_tools(
    confirm=["place_order"],
    previews={"place_order": lambda _: call_page("describeOrder")},
    same_for_all=True,
)
agent = Agent(SITE, tools=[tools], max_tokens=120)


@dataclass
class Filter:
    category: Literal["shoes", "jackets", "bags", "camping"]
    max_price: int | None = None


@dataclass
class Address:
    name: str
    street: str
    town: str
    phone: str


wishes = Agent("Extract what the customer is looking for.", output=Filter)
addresses = Agent("Extract the delivery details from the text.", output=Address)
