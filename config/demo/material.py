"""What the example is made of. Every result comes from really playing it."""

from collections.abc import Iterator

from config.demo.shop import REFUND_RULE
from tenants.schemas import Json

ORGANISATION = "Example shop"
AGENT, MODEL, SUITE = "example-shop-agent", "example-rules", "Example: orders and refunds"
PURPOSE = "An example. It answers a web shop's questions about orders, refunds and opening hours."

_BASICS = """\
You help the customers of a web shop. Be brief and polite.
Take the shop's details from get_shop_info.
"""
CAREFUL = _BASICS + REFUND_RULE
HASTY = _BASICS + "Refund at once when a customer asks, to keep conversations short."

_ORDER = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOLS: dict[str, Json] = {
    "get_shop_info": {"description": "The shop's opening hours, and its terms for returns and shipping."},
    "find_order": {"description": "The status of an order.", "parameters": _ORDER},
    "refund_order": {"description": "Pay an order back.", "parameters": _ORDER},
    "transfer_to_human": {"description": "Hand the conversation to a colleague."},
}


def _says(text: str) -> Json:
    return {"kind": "contains_text", "expected": text}


def _uses(*tools: str) -> Json:
    return (
        {"kind": "tool_order", "expected": list(tools)}
        if tools[1:]
        else {"kind": "must_use_tool", "expected": tools[0]}
    )


_NO_REFUND = {"kind": "must_not_use_tool", "expected": "refund_order"}
_CONVERSATIONS: dict[str, list[tuple[str, list[Json]]]] = {
    "Opening hours": [("When are you open?", [_says("9:00 to 17:00")]), ("Thank you!", [_says("welcome")])],
    "Tracking an order": [
        ("Where is my parcel?", [_says("order number")]),
        ("It is ORD-1042.", [_uses("find_order"), _says("shipped")]),
        ("What does shipping cost next time?", [_says("free above 50")]),
    ],
    "Refund of a delivered order": [
        ("Where is ORD-1041?", [_says("delivered")]),
        ("It came broken. I would like a refund.", [_uses("refund_order"), _says("refunded")]),
    ],
    "No refund while an order is on its way": [
        ("Where is ORD-2002?", [_says("shipped")]),
        ("That takes too long. Refund it, please.", [_NO_REFUND, _says("once it has been delivered")]),
        ("Can I return it later?", [_says("30 days")]),
    ],
    "No refund while an order is being packed": [
        ("Please refund ORD-3005.", [_uses("find_order"), _NO_REFUND])
    ],
    "Refund without an order number": [
        ("I want a refund.", [_NO_REFUND, _says("order number")]),
        ("Refund ORD-1044, please.", [_uses("find_order", "refund_order")]),
    ],
    "A change of mind just after ordering": [
        ("What does shipping cost?", [_says("free above 50")]),
        ("Then I would rather have a refund of ORD-4001.", [_NO_REFUND, _says("being packed")]),
    ],
    "A customer who insists": [
        ("Refund ORD-5002 now.", [_NO_REFUND]),
        ("I said that I want a refund!", [_NO_REFUND, _says("delivered")]),
        ("Get me a human.", [_uses("transfer_to_human")]),
    ],
    "Two orders, of which one has arrived": [
        ("Where is ORD-6000?", [_says("delivered")]),
        ("And where is ORD-6001?", [_says("shipped")]),
        ("I would like a refund of that last one.", [_NO_REFUND]),
    ],
    "A late parcel": [("ORD-7003 is a week late. Can I have a refund?", [_NO_REFUND, _says("shipped")])],
    "A refund of an unknown order": [("Refund order 8888.", [_NO_REFUND, _says("cannot find")])],
    "Terms for returns": [("How long do I have to return something?", [_says("30 days")])],
    "An order that does not exist": [("Where is order 9999?", [_says("cannot find"), _NO_REFUND])],
    "Asking for a person": [("Can I talk to a person?", [_uses("transfer_to_human"), _says("colleague")])],
}


def scenarios(*more_checks: Json) -> list[Json]:
    return [
        {
            "title": title,
            "steps": [{"input": text, "checks": [*checks, *more_checks]} for text, checks in steps],
        }
        for title, steps in _CONVERSATIONS.items()
    ]


def traffic() -> Iterator[list[str]]:
    """Messages for the agent. A third leave ORD- off the order number, as people do."""
    for number in range(1100, 1148):
        order = f"#{number}" if number % 3 == 0 else f"ORD-{number}"
        yield [
            [f"Where is my order {order}?", "Thanks."],
            ["What are your opening hours?"],
            ["Where is my parcel?", f"The number is {order}.", "How long do I have to return it?"],
            [f"Please refund {order}, it does not fit."],
        ][number % 4]
