"""The typed output that `tickets.csv` teaches. Its rows are model-written and model-labelled."""

from typing import Literal

from pydantic import BaseModel

from weebill import Agent


class Ticket(BaseModel):
    topic: Literal[
        "refund",
        "return",
        "exchange",
        "damaged",
        "late_delivery",
        "address_change",
        "invoice",
        "account",
        "product_question",
        "other",
    ]
    order: str | None = None


agent = Agent("Sort the customer's message.", output=Ticket)
