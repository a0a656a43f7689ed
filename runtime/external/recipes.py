"""Endpoint settings to start from, for the servers that teams most often have."""

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from tenants.schemas import Json


class Recipe(NamedTuple):
    label: Any
    example_url: str
    endpoint: Json


RECIPES = {
    "openai": Recipe(
        _("Chat Completions"), "https://agent.example.com/v1/chat/completions", {"protocol": "openai"}
    ),
    "http": Recipe(
        _("Any JSON API"),
        "https://agent.example.com/chat",
        {
            "protocol": "http",
            "request": {"message": "{{input}}", "thread_id": "{{thread_id}}"},
            "answer_path": "answer",
        },
    ),
    "langgraph": Recipe(
        "LangGraph",
        "https://agent.example.com/threads/{{thread_uuid}}/runs/wait",
        {
            "protocol": "http",
            "request": {
                "assistant_id": "agent",
                "if_not_exists": "create",
                "input": {"messages": [{"role": "user", "content": "{{input}}"}]},
            },
            "answer_path": "messages[-1].content",
            "tool_calls_path": "messages",
        },
    ),
}
