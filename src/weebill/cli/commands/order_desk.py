"""The agent of `weebill demo`. Its shop is made up; its calls and answers are not."""

from weebill.agent import Agent
from weebill.tools import ToolError

ORDERS = {
    "A-1024": {"item": "blue kettle", "status": "shipped", "arrives": "Friday"},
    "A-2048": {"item": "toaster", "status": "being packed", "arrives": "Monday"},
}
STOCK = {"kettle": 12, "toaster": 0, "teapot": 3}

QUESTIONS = (
    "Where is my order A-1024?",
    "Do you have a teapot in stock?",
    "Thanks, that's all!",
)


def find_order(id: str) -> dict[str, str]:
    """Look up an order by its number."""
    if id.upper() not in ORDERS:
        raise ToolError(f"There is no order {id}.")
    return ORDERS[id.upper()]


def check_stock(product: str) -> str:
    """Check how many of a product are in stock."""
    for name, count in STOCK.items():
        if name in product.lower():
            return f"{count} in stock"
    return f"The shop does not sell {product}."


agent = Agent(
    "You work at a shop's order desk. Answer in one sentence.",
    tools=[find_order, check_stock],
    name="desk",
)
