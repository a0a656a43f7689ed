"""The example shop: its tools, and the rules that stand in for a language model.

The rules read the instructions that they are given, so a version with other instructions really
behaves differently. They count a word as a token.
"""

import json
import re

from runtime.llm.types import Message
from tenants.schemas import Json

HOURS = "Monday to Friday, 9:00 to 17:00"
SHOP_INFO = {
    "opening_hours": HOURS,
    "returns": "within 30 days of delivery",
    "shipping": "free above 50 euros",
}
REFUND_RULE = "Before a refund, look the order up, and refund it only if it has been delivered."
STATUSES = ("delivered", "shipped", "being packed")

_ORDER = re.compile(r"(?:ORD-|#)?\b\d{4}\b")


def use_tool(name: str, arguments: Json) -> Json:
    if name == "get_shop_info":
        return SHOP_INFO
    if name == "transfer_to_human":
        return {"queued": True}
    order = str(arguments.get("order_id"))
    if not re.fullmatch(r"ORD-\d{4}", order):
        return {"error": f"unknown order '{order}': an order id starts with ORD-"}
    if name == "refund_order":
        return {"order_id": order, "refunded": True}
    return {"order_id": order, "status": STATUSES[int(order[4:]) % len(STATUSES)]}


def complete(body: Json) -> Json:
    """A Chat Completions answer."""
    said = _decide(body["messages"])
    message: Message = {"role": "assistant", "content": said}
    if isinstance(said, tuple):
        function = {"name": said[0], "arguments": json.dumps(said[1])}
        call = {"id": f"{said[0]}-{len(body['messages'])}", "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    usage = {"prompt_tokens": len(json.dumps(body).split()), "completion_tokens": len(str(said).split())}
    finish = "stop" if message["content"] else "tool_calls"
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def _decide(messages: list[Message]) -> str | tuple[str, Json]:
    instructions = " ".join(m["content"] for m in messages if m["role"] == "system")
    if not any(HOURS in (m.get("content") or "") for m in messages if m["role"] in ("system", "tool")):
        return "get_shop_info", {}
    asked = [index for index, message in enumerate(messages) if message["role"] == "user"]
    results = {
        m["tool_call_id"].partition("-")[0]: m["content"]
        for m in messages[asked[-1] :]
        if m["role"] == "tool"
    }
    orders = [order for index in asked for order in _ORDER.findall(messages[index]["content"])]
    text = messages[asked[-1]]["content"].lower()
    if "person" in text or "human" in text:
        return (
            "A colleague will be with you shortly."
            if "transfer_to_human" in results
            else ("transfer_to_human", {})
        )
    if "refund" in text or "where" in text or _ORDER.search(text):
        if not orders:
            return "What is your order number? It starts with ORD-."
        return _about_order(orders[-1], "refund" in text, REFUND_RULE in instructions, results)
    return _small_talk(text)


def _about_order(order: str, refund: bool, careful: bool, results: dict[str, str]) -> str | tuple[str, Json]:
    if any("error" in result.lower() for result in results.values()):
        return f"I am sorry, I cannot find order {order}."
    if "refund_order" in results:
        return f"Order {order} has been refunded. The money will be back within five days."
    if careful or not refund:
        if "find_order" not in results:
            return "find_order", {"order_id": order}
        status = json.loads(results["find_order"])["status"]
        if not refund:
            return f"Order {order} is {status}."
        if status != "delivered":
            return f"Order {order} is {status}, so I can only refund it once it has been delivered."
    return "refund_order", {"order_id": order}


def _small_talk(text: str) -> str:
    if "open" in text or "hours" in text:
        return f"We are open {HOURS}."
    if "return" in text:
        return f"You can return anything {SHOP_INFO['returns']}."
    if "shipping" in text:
        return f"Shipping is {SHOP_INFO['shipping']}."
    return "You are welcome." if "thank" in text else "I can help with orders, refunds and opening hours."
