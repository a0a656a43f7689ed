"""Valid input for each parser, which the fuzzer damages."""

import json

from tests.support.running import contains, scenario, step
from tests.support.spans import order_trace, span
from tests.support.traffic import assistant, line, tool_use, user

PATTERN_PIECES = [
    *"aabé.^$|()[]*+?-\\{},:12",
    *[
        r"(?:",
        r"(?i)",
        r"(?m)",
        r"(?-m)",
        r"(?s)",
        r"(?U)",
        r"(?m:",
        r"(?P<n>",
        r"(?<n>",
        r"{2}",
        r"{0}",
        r"{1,3}",
        r"{2,}",
        r"{,3}",
        r"{02}",
        r"*?",
        r"[^",
        r"[:alpha:]",
    ],
    *[
        r"[ab]",
        r"[^a]",
        r"[]a]",
        r"\b",
        r"\B",
        r"\A",
        r"\z",
        r"\d",
        r"\W",
        r"\pL",
        r"\p{Latin}",
        r"\PL",
        r"\x61",
        r"\x{e9}",
        r"\141",
        r"\0",
        r"\n",
        r"\]",
        r"\Q",
        r"\E",
        r"\C",
    ],
]

_PROPERTIES = {
    "a": {"type": "string", "pattern": "^a\\u0062+$", "maxLength": 9, "enum": ["ab"]},
    "b": {"type": "array", "items": {"$ref": "#/$defs/item"}, "uniqueItems": True},
}
SCHEMAS = [
    {
        "$schema": dialect,
        "$id": "urn:example:a",
        "type": "object",
        "properties": _PROPERTIES,
        "patternProperties": {"^x": {"not": {"const": 1}}},
        "additionalProperties": False,
        "$defs": {"item": {"anyOf": [{"multipleOf": 0.5}, {"$ref": "#"}]}},
    }
    for dialect in ("https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-04/schema#")
]

_BLOCKS = [
    user([{"type": "text", "text": "Hello"}, {"type": "image"}, {"text": "there"}]),
    assistant(
        [{"type": "thinking"}, {"type": "tool_use", "id": "a", "name": "load_skill", "input": {"name": "x"}}]
    ),
    user([{"type": "tool_result", "tool_use_id": "a", "is_error": True, "content": [{"text": "No"}]}]),
]
_ORDER = [
    user("Where is order 7?"),
    *tool_use("find_order", '{"error": {"message": "gone"}}'),
    assistant("Lost"),
]
LINES = [
    line("c-1", {"role": "system", "content": "Be brief"}, assistant("Welcome"), *_ORDER, feedback="down"),
    line("c-1", *_BLOCKS, *_ORDER, feedback={"rating": "up", "comment": "Good"}, channel={"name": "web"}),
    line("c-1", subject_id="u-1", started_at="2026-01-31T09:00:00+01:00"),
]


def _trace(model, tool, root):
    return [span(1, model, parent=9), span(2, tool, parent=9, at=1, error="down"), span(9, root, lasts=3)]


_CALL = "llm.output_messages.0.message.tool_calls.0.tool_call"
TRACES = {
    "genai": order_trace(**{"gen_ai.conversation.id": "s-1", "user.id": "u-1"}),
    "openinference": _trace(
        {
            "openinference.span.kind": "LLM",
            "llm.model_name": "gpt-x",
            "llm.input_messages.0.message.role": "user",
            "llm.input_messages.0.message.contents.0.message_content.text": "Hello",
            "llm.output_messages.0.message.role": "assistant",
            f"{_CALL}.function.name": "find",
            f"{_CALL}.function.arguments": {"a": 1},
            "llm.token_count.prompt": 10,
            "llm.token_count.completion": 2,
        },
        {
            "openinference.span.kind": "TOOL",
            "tool.name": "find",
            "input.value": {"a": 1},
            "output.value": "x",
        },
        {
            "openinference.span.kind": "AGENT",
            "session.id": "s-1",
            "metadata": {"thread_id": "t"},
            "input.value": {"messages": _ORDER[:1]},
            "output.value": {"messages": _ORDER},
        },
    ),
    "openllmetry": _trace(
        {
            "llm.request.type": "chat",
            "gen_ai.request.model": "gpt-x",
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": [{"type": "text", "text": "Hello"}],
            "gen_ai.completion.0.role": "assistant",
            "gen_ai.completion.0.tool_calls.0.name": "find",
            "gen_ai.usage.prompt_tokens": 10,
        },
        {"traceloop.span.kind": "tool", "traceloop.entity.name": "find", "traceloop.entity.output": {"a": 1}},
        {"traceloop.span.kind": "workflow", "traceloop.entity.input": {"inputs": {"messages": _ORDER}}},
    ),
    "vercel": _trace(
        {
            "ai.operationId": "ai.generateText.doGenerate",
            "ai.model.id": "gpt-x",
            "ai.prompt.messages": [user([{"type": "text", "text": "Hello"}])],
            "ai.response.toolCalls": [{"toolCallId": "a", "toolName": "find", "input": "{}"}],
            "ai.usage.promptTokens": 10,
        },
        {"ai.operationId": "ai.toolCall", "ai.toolCall.name": "find", "ai.toolCall.result": {"a": 1}},
        {"ai.operationId": "ai.generateText", "ai.prompt": {"prompt": "Hello"}, "ai.response.text": "Hi"},
    ),
}

_CHECKS = [
    contains("7", required=False),
    {"kind": "matches_pattern", "pattern": "a{1,3}", "max_match": 3},
    {"kind": "valid_json", "schema": {"type": "object", "properties": {"a": {"pattern": "^a"}}}},
    {"kind": "llm_judge", "expected": "It is kind", "threshold": 0.5},
    {"kind": "must_use_tool", "expected": "find", "arguments": {"a": 1}},
]
SUITE = {
    "name": "Support",
    "concurrency": 2,
    "scenarios": [
        scenario(step("Where is order 7?", *_CHECKS), "Thanks", variables={"tier": "gold", "age": 7}),
        scenario(
            "Hello",
            title="Mocked",
            tool_mocks={"find": [{"arguments": {"a": 1}, "result": {"b": [2]}}, {"error": "down"}]},
            simulation={"persona": "Hurried", "goal": "A refund", "max_turns": 2},
        ),
    ],
}

_ASSERTIONS = [
    {"type": "icontains-any", "value": ["a", "{{topic}}"], "weight": 0},
    {"type": "not-regex", "value": "^a{2}"},
    {"type": "is-json", "value": {"type": "object"}},
    {"type": "llm-rubric", "value": "Kind", "threshold": 0.5},
    {
        "type": "assert-set",
        "assert": [{"type": "latency", "threshold": 900}, {"type": "cost", "threshold": 1}],
    },
]
PROMPTFOO = {
    "description": "Support",
    "prompts": [json.dumps([{"role": "system", "content": "Be {{ tone | trim }}"}, user("On {{topic}}")])],
    "providers": [{"id": "openai:gpt-x", "config": {"temperature": 0}}],
    "defaultTest": {"vars": {"tone": "brief"}, "assert": [{"$ref": "#/assertionTemplates/short"}]},
    "assertionTemplates": {"short": {"type": "starts-with", "value": "A"}},
    "scenarios": [{"config": [{"vars": {"tone": "kind"}}], "tests": [{"vars": {"topic": "c"}}]}],
    "tests": [
        {"description": "Two", "vars": {"topic": ["a", "b"]}, "assert": _ASSERTIONS},
        {"vars": {"topic": "a"}, "metadata": {"conversationId": "c"}, "options": {"prefix": "Say "}},
    ],
}
PROMPTFOO_CSV = b'topic,__expected,__expected2\na,"contains-any: a,b",latency(900)\nb,grade: Kind,7\n'

SKILLS = [
    "---\nname: a\ndescription: Refunds\n---\nAsk for the order.",
    '\ufeff---\r\nname: a\r\ndescription: "Two \\u00e9\\U0001F600"\r\nb: &m {b: [c]}\r\n---\r\n# Body',
]
_VERDICT = '{"reason": "ok", "score": 0.9}'
VERDICTS = [_VERDICT, f"<think>maybe {_VERDICT}</think>\n```json\n{_VERDICT}\n```"]

RECORD = {
    "name": "Jan de Vries",
    "phone": 31612345678,
    "address": {"zip": "1012 AB"},
    "notes": ["born 1980-02-29"],
}
PERSONAL = [
    "My name is Jan de Vries, born 29 February 1980. Call +31 6 12345678 or mail jan@example.com.",
    "Groet, mw. J.P. van 't Hof, Kerkstraat 12a, 1012 AB Amsterdam, NL91 ABNA 0417 1643 00, BSN 111222333",
    "Card 4111 1111 1111 1111 from 192.0.2.1 at https://example.com/u/jan?token=abc [PERSON_1] Project X",
    json.dumps(RECORD),
]
