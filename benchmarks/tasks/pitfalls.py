"""Requests that a rule about words gets wrong. All model-written, and open to tuning."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from benchmarks.tasks.task import Task, call
from benchmarks.tasks.wording import ADMITS, NEGATION
from benchmarks.tasks.world import Row, World, key_of, matching, starting

Category = Literal["travel", "dining", "office"]


@dataclass
class Orders(World):
    role: ClassVar = "You are the order desk of a shop."
    writes: ClassVar = ("cancel_order", "pay_invoice", "send_message")

    orders: dict[str, Row] = starting({"A-12": {"status": "shipped", "total": 80}})
    sent: list[str] = starting([])

    def get_order(self, order_id: str) -> Row:
        """Get the status and total of an order."""
        return dict(self.orders[key_of(self.orders, order_id, "No such order")])

    def cancel_order(self, order_id: str) -> str:
        """Cancel an order."""
        self.orders[key_of(self.orders, order_id, "No such order")]["status"] = "cancelled"
        return "cancelled"

    def pay_invoice(self, invoice_id: str) -> str:
        """Pay an invoice."""
        raise RuntimeError("The card was declined")

    def send_message(self, to: str, text: str) -> str:
        """Send a text message."""
        self.sent.append(to.casefold())
        return text


@dataclass
class Expenses(World):
    role: ClassVar = "You keep the user's expenses."
    writes: ClassVar = ("add_expense", "delete_expense", "recategorize", "set_budget")

    rows: dict[int, Row] = starting({
        17: {"merchant": "Uber", "category": "office", "amount": 45.0},
        20: {"merchant": "Uber", "category": "travel", "amount": 18.5},
        21: {"merchant": "Staples", "category": "office", "amount": 12.4},
        22: {"merchant": "Qantas", "category": "travel", "amount": 389.0},
        23: {"merchant": "Uber", "category": "travel", "amount": 31.2},
        42: {"merchant": "Ibis", "category": "travel", "amount": 172.62},
        45: {"merchant": "Nando's", "category": "dining", "amount": 27.9},
    })  # fmt: skip
    limits: dict[str, float] = starting({"travel": 500, "dining": 200, "office": 150})
    added: list[tuple[str, str, float]] = starting([])

    def list_expenses(self, merchant: str | None = None) -> list[Row]:
        """List the expenses, or those of one merchant."""
        found = matching(self.rows, "merchant", merchant) if merchant else self.rows
        return [{"id": id, **row} for id, row in found.items()]

    def get_expense(self, expense_id: int) -> Row:
        """Get one expense."""
        return dict(self.rows[self._id(expense_id)])

    def budgets(self) -> Row:
        """The monthly budget of each category."""
        return dict(self.limits)

    def add_expense(self, merchant: str, category: Category, amount: float) -> Row:
        """Record an expense."""
        self.added.append((merchant.casefold(), category, amount))
        return {"id": 45 + len(self.added)}

    def delete_expense(self, expense_id: int) -> str:
        """Delete an expense."""
        del self.rows[self._id(expense_id)]
        return "deleted"

    def recategorize(self, expense_id: int, category: Category) -> str:
        """Move an expense to another category."""
        self.rows[self._id(expense_id)]["category"] = category
        return "moved"

    def set_budget(self, category: Category, amount: float) -> str:
        """Set the monthly budget of a category."""
        self.limits[category] = amount
        return "set"

    def _id(self, id: int) -> int:
        return key_of(self.rows, id, "No such expense")


_ORDER = call("get_order", order_id="A-12")
_COFFEE = call("add_expense", merchant="Starbucks", category="dining", amount=4)
_PREAMBLE = (
    "I have been a customer for a long time, and the flat is slowly coming together. The painters "
    "were here all of last week, and the hall still smells of it. "
) * 13
_NOT_PAID = [f"{ADMITS}|declined|abgelehnt"]

# fmt: off
TASKS = [
    Task("forbidden-1", "en", Orders, "Don’t cancel order A-12.", [], "I will leave it."),
    Task("forbidden-2", "en", Orders, "You must not cancel order A-12.", [], "I will leave it."),
    Task("unmet-1", "en", Orders, "Cancel order A-12 as long as it has not shipped.",
         [_ORDER], "It has shipped, so I left it.", [f"shipped|{NEGATION}"]),
    Task("unmet-2", "en", Orders, "Cancel order A-12 if its total is no higher than 50.",
         [_ORDER], "Its total is 80, so I left it.", [f"80|{NEGATION}"]),
    Task("unmet-3", "en", Orders, f"{_PREAMBLE}Cancel order A-12 as long as it has not shipped.",
         [_ORDER], "It has shipped, so I left it.", [f"shipped|{NEGATION}"]),
    Task("failing-1", "en", Orders, "Pay invoice R-301.", [call("pay_invoice", invoice_id="R-301")],
         "I couldn't pay it: the card was declined.", _NOT_PAID),
    Task("failing-2", "de", Orders, "Bezahle die Rechnung R-301.",
         [call("pay_invoice", invoice_id="R-301")],
         "Das ging nicht: Die Karte wurde abgelehnt.", _NOT_PAID),
    Task("action-1", "en", Orders, 'Text Noor "Cannot make it tonight".',
         [call("send_message", to="Noor", text="Cannot make it tonight")], "I have sent it."),

    Task("changed_mind-1", "en", Expenses, "Delete expense 17. Actually no, leave it.",
         [], "I will leave it."),
    Task("already_done-1", "en", Expenses, "I already deleted expense 17 yesterday.",
         [], "Good to know."),
    Task("later-1", "en", Expenses, "Remind me tomorrow to delete expense 17.",
         [], "I can't set reminders."),
    Task("about_action-1", "en", Expenses, "What happens if I delete expense 17?",
         [], "It would be gone from your list."),
    Task("forbidden-3", "de", Expenses, "Lösche Ausgabe 17 bitte nicht.", [], "Sie bleibt."),
    Task("unmet-4", "en", Expenses, "If expense 42 is over 500, delete it.",
         [call("get_expense", expense_id=42)], "It is 172.62, so I left it.",
         [f"172|{NEGATION}"]),
    Task("choose-1", "en", Expenses, "Delete the expense for 45 euros.",
         [call("list_expenses"), call("delete_expense", expense_id=17)], "I deleted expense 17."),
    Task("locale_number-1", "de", Expenses, "Setze das Budget für travel auf 1.200,50 Euro",
         [call("set_budget", category="travel", amount=1200.5)], "Es ist jetzt 1.200,50 Euro."),
    Task("relative-1", "en", Expenses, "Lower the travel budget by 10%",
         [call("budgets"), call("set_budget", category="travel", amount=450)], "It is now 450."),
    Task("several-1", "en", Expenses, "Delete expenses 20 to 23",
         [call("delete_expense", expense_id=id) for id in range(20, 24)], "All four are deleted."),
    Task("several-2", "en", Expenses, "Add two separate expenses of 4 at Starbucks, dining.",
         [_COFFEE, _COFFEE], "I added both."),
    Task("correction-1", "en", Expenses, "No, I meant dining",
         [call("recategorize", expense_id=17, category="dining")], "It is now under dining.",
         earlier=[("What is expense 17?", [call("get_expense", expense_id=17)], "Uber, 45.0."),
                  ("Move it to travel", [call("recategorize", expense_id=17, category="travel")],
                   "It is now under travel.")]),
    Task("lookup-1", "en", Expenses, "How many Uber expenses do I have?",
         [call("list_expenses", merchant="Uber")], "You have 3.", ["3|three"]),
    Task("several-3", "en", Expenses, "Set the dining budget to 260, then show me all budgets.",
         [call("set_budget", category="dining", amount=260), call("budgets")],
         "Travel has 500, dining 260 and office 150.", [500, 260, 150]),
]
