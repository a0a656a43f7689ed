import copy
import json
import re

import pytest

from improvements.pseudonymisation import Pseudonymiser
from tests.benchmarks import pseudonymisation as benchmark
from tests.support.recordings import needs_data

mask = Pseudonymiser().conversation


def said(text, role="user"):
    return {"role": role, "content": text}


def result(value):
    return {"role": "tool", "tool_call_id": "call_1", "name": "get_bill", "content": json.dumps(value)}


def masked_result(value):
    return json.loads(mask([result(value)])[0]["content"])


def test_every_part_of_a_message_is_covered_and_the_input_is_untouched():
    def call(arguments):
        return {"id": "call_1", "type": "function", "function": {"name": "get_bill", "arguments": arguments}}

    messages = [
        {"role": "user", "name": "Ilse", "content": [{"type": "text", "text": "I am u-77"}]},
        {"role": "assistant", "content": None, "native": ["Ilse"], "tool_calls": [call('{"who": "U-77"}')]},
        result({"ilse@example.com": {"total": 1250000, "paid": True}}) | {"is_error": False},
    ]
    before = copy.deepcopy(messages)
    assert mask(messages, known=["u-77"]) == [
        {"role": "user", "name": "<PERSON_1>", "content": [{"type": "text", "text": "I am <ID_1>"}]},
        {"role": "assistant", "content": None, "tool_calls": [call('{"who": "<ID_1>"}')]},
        result({"<EMAIL_1>": {"total": 1250000, "paid": True}}) | {"is_error": False},
    ]
    assert messages == before


def test_a_later_field_is_replaced_in_earlier_text_in_any_case_or_notation():
    record = {"lastName": "Winter", "dob": "2019-04-05", "customer_id": 48213}
    masked = mask([said("winter or WINTER, 5 April 2019, 48213, get_winter"), result(record)])
    assert masked[0] == said("<PERSON_1> or <PERSON_1>, <BIRTH_DATE_1>, <ID_1>, get_winter")
    assert masked[1] == result({"lastName": "<PERSON_1>", "dob": "<BIRTH_DATE_1>", "customer_id": "<ID_1>"})


def test_a_name_is_personal_in_the_record_of_a_person_only():
    assert masked_result(
        {"product": {"name": "Basic Plan"}, "customers": [{"name": "Early Bird", "id": 7}]}
    ) == {
        "product": {"name": "Basic Plan"},
        "customers": [{"name": "<PERSON_1>", "id": "<ID_1>"}],
    }


def test_a_handle_is_an_id_and_a_role_is_not():
    assert masked_result({"user": "bluefox", "sender": "agent"}) == {"user": "<ID_1>", "sender": "agent"}


def test_json_inside_json_is_read():
    assert masked_result({"body": json.dumps({"surname": "Long"})}) == {"body": '{"surname": "<PERSON_1>"}'}


@pytest.mark.parametrize(
    "content",
    [
        '{"properties": {"lastname": {"value": "Long"}, "plan": {"value": "basic"}}}',
        '[{"name": "Achternaam", "value": "Long"}, {"name": "plan", "value": "basic"}]',
        '{"Maiden_Name__c": "Long", "Plan__c": "basic"}',
        '{"columns": ["last_name", "plan"], "rows": [["Long", "basic"]]}',
        '[["last_name", "plan"], ["Long", "basic"]]',
        "{'customer': {'name': 'Long', 'active': True}, 'plan': 'basic'}",
        'Error: The tool answered 409: {"customer": {"name": "Long"}, "plan": "basic"} (twice)',
        '{"plan": "basic"}\n{"customer": {"name": "L\\u006fng"}}',
        '{"plan": "basic", "customer": {"name": "Long"}, "notes": "It was cut o',
        'plan,note,last_name\r\nbasic,"late, again",Long\r\n',
        "| plan | achternaam |\n|---|---|\n| basic | Long |",
        "| Field | Value |\n|---|---|\n| **Last name** | Long |\n| Plan | basic |",
        "plan: basic\nlast_name: long",
        "No match for /customers?last_name=long&plan=basic",
        "DETAIL: Key (last_name)=(Long) already has basic.",
        '<ns:Surname xmlns="x">L&#111;ng</ns:Surname><Plan>basic</Plan>',
    ],
)
def test_a_field_is_read_in_any_shape_that_a_tool_gives_it(content):
    asked, answered = (each["content"] for each in mask([said("Long is the one"), said(content, "tool")]))
    assert re.fullmatch(r"<PERSON_\d> is the one", asked)
    assert "long" not in answered.lower() and "basic" in answered


def test_a_labelled_id_keeps_the_words_that_say_what_it_is():
    assert mask([said("Payment ID: gift_card_4421486")]) == [said("Payment ID: gift_card_<ID_1>")]


def test_a_heading_or_the_phrase_of_an_http_status_is_no_name():
    text = "Error: 422 Unprocessable Entity\nklantnr;polisnr;product"
    assert mask([said(text)]) == [said(text)]


def test_where_someone_is_or_lives_is_an_address():
    record = {"position": {"lat": 52.370216, "lng": 4.895168}, "bezorgadres": "De Brink", "weight": 4.5}
    assert masked_result(record) == {
        "position": {"lat": "<ADDRESS_1>", "lng": "<ADDRESS_2>"},
        "bezorgadres": "<ADDRESS_3>",
        "weight": 4.5,
    }


@pytest.mark.parametrize(
    "content", ["{'a': 0x" + "f" * 5000 + "}", "{'a': {1, b'2'}}", '{"' * 100, "{'a': [" * 500]
)
def test_what_only_looks_like_a_document_is_text(content):
    assert "Fatima" not in mask([said(content), said(f"{content} Fatima")])[1]["content"]


@pytest.mark.parametrize(
    ("name", "masked"),
    [
        *((name, name) for name in ("GetOrder", "order.info", "python_repl_ast", "Klarna-refund", "s3_get")),
        ("heron_status", "heron_status"),
        ("lookupHeron", "lookup_<TERM_1>"),
        ("transfer_to_fatima", "transfer_to_<PERSON_1>"),
        ("GET /customers/jo@example.com", "GET /customers/<EMAIL_1>"),
    ],
)
def test_the_name_of_a_tool_loses_only_what_is_personal_unless_the_agent_declares_it(name, masked):
    assert Pseudonymiser(["Heron"], vocabulary=["heron_status"]).tool(name) == masked


def test_a_field_without_a_real_value_teaches_nothing():
    masked = mask(
        [
            result({"first_name": "", "surname": "unknown", "email": "error", "phone": None}),
            said("unknown error"),
        ]
    )
    assert masked[1] == said("unknown error")


@pytest.mark.parametrize(
    ("question", "answer", "masked"),
    [
        ("Wat is uw naam?", "roos", "<PERSON_1>"),
        ("What is your name?", "why do you ask", "why do you ask"),
        ("And the date of birth?", "3/4/2021", "<BIRTH_DATE_1>"),
        ("What is your customer number?", "4821", "<ID_1>"),
        ("When do you fly?", "3/4/2027", "3/4/2027"),
    ],
)
def test_a_bare_answer_is_read_with_its_question(question, answer, masked):
    assert mask([said(question, "assistant"), said(answer)])[1] == said(masked)


def test_nothing_carries_over_to_the_next_call():
    mask([result({"last_name": "Winter"}), said("Fatima")])
    assert mask([said("winter with Jeroen")]) == [said("winter with <PERSON_1>")]


@pytest.mark.parametrize("depth", [200, 5000])
def test_deep_nesting_hides_nothing(depth):
    assert "Fatima" not in mask([said("[" * depth + '"Fatima"' + "]" * depth)])[0]["content"]


@needs_data
@pytest.mark.parametrize(("folder", "names"), [("pii-presidio-en", 0.98), ("pii-filter-nl", 0.96)])
def test_labelled_public_text(folder, names):
    measured = benchmark.shares(benchmark.rows(f"{folder}/texts.jsonl"))
    assert measured["names"][0] >= names
    assert measured["contact"][0] >= 0.99
    assert measured["unlabelled"][0] <= 0.03


@needs_data
@pytest.mark.parametrize("agent", benchmark.AGENTS)
def test_no_customer_survives_in_recorded_conversations(agent):
    pseudonymiser = Pseudonymiser(vocabulary=benchmark.vocabulary(agent))
    conversations = [row["messages"] for row in benchmark.rows(f"{agent}.jsonl")]
    assert benchmark.leaks(conversations[0], conversations[0])
    for messages in conversations:
        assert not benchmark.leaks(messages, pseudonymiser.conversation(messages))
