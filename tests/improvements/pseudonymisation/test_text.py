import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from improvements.pseudonymisation import Pseudonymiser, placeholders, too_close
from tests.benchmarks.pseudonymisation import shares
from tests.support.labelled import labelled

mask = Pseudonymiser().text
personal = Pseudonymiser().personal


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("I am Yusuf Rossi. Yusuf, yes, not Mei Chen.", "I am <PERSON_1>. <PERSON_1>, yes, not <PERSON_2>."),
        ("ik ben sanne van der berg en ik wacht", "ik ben <PERSON_1> en ik wacht"),
        ("mvg k. oosterhuis", "mvg <PERSON_1>"),
        ("tell mark to mark the ticket", "tell <PERSON_1> to mark the ticket"),
        ("hoi met roos, de roos is dood", "hoi met <PERSON_1>, de roos is dood"),
        ("de tafel staat op bakker, of j de wolf", "de tafel staat op <PERSON_1>, of <PERSON_2>"),
        ('{"signed_by": "grant", "from": "JFK"}', '{"signed_by": "<PERSON_1>", "from": "JFK"}'),
        ("Ask Bill to pay the bill", "Ask <PERSON_1> to pay the bill"),
        ("mail a.b@example.com or A.B@EXAMPLE.COM.", "mail <EMAIL_1> or <EMAIL_1>."),
        ("06-12345678, dus +31 6 1234 5678", "<PHONE_1>, dus <PHONE_1>"),
        ("06\u00a0123\u200b45678 of ０６１２３４５６７８", "<PHONE_1> of <PHONE_1>"),
        ("pay with 4111 1111 1111 1112", "pay with <CARD_1>"),
        ("NL91 ABNA 0417 1643 00 of nl91abna0417164300", "<IBAN_1> of <IBAN_1>"),
        ("het is 111222333", "het is <NATIONAL_ID_1>"),
        ("naar Kerkstraat 12a, 1017 GC Amsterdam", "naar <ADDRESS_1>, <POSTCODE_1>"),
        ("born 5 April 2019, flying 2027-05-20", "born <BIRTH_DATE_1>, flying 2027-05-20"),
        ("see https://example.com/a?b=1.", "see <LINK_1>."),
        ("from 203.0.113.9 and 2001:db8::7", "from <IP_1> and <IP_2>"),
        ("my password is hunter2!", "my password is <SECRET_1>"),
        ("use gift_card_4643416 for grace_young_1234", "use gift_card_<ID_1> for <ID_2>"),
        ("<PERSON_1> met Fatima", "<PERSON_1> met <PERSON_2>"),
        ("{'first_name': 'Hope', 'note': 'no hope", "{'first_name': '<PERSON_1>', 'note': 'no hope"),
        ('{"note": "call\\nM\\u00fcller", "cut', '{"note": "call\n<PERSON_1>", "cut'),
    ],
)
def test_personal_data_is_replaced(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Error: payment amount does not add up, total price is 1203, but paid 833",
        "Error: flight HAT030 not available on date 2024-05-13",
        "search_direct_flight failed with error code 40012 at 2027-01-02T18:00:00Z",
        "That is € 1.250.000,00 or $1,249.99, due on May 20th or 31-12-2027.",
        "From San Francisco to New York in Basic Economy, with a Visa card.",
        "The password is incorrect and the eSIM has no APN.",
        "I hope you can bill me monthly and grant me access to the wi-fi.",
        "Ik ga naar les en wil rijst met kip.",
        "De afvoerslang van de wasmachine lekt sinds 3 december.",
    ],
)
def test_what_an_analyst_needs_survives(text):
    assert mask(text) == text


def test_support_messages():
    measured = shares(labelled("support", "personal"))
    assert measured["personal"][0] >= 0.95
    assert measured["unlabelled"][0] <= 0.02


@pytest.mark.parametrize("language", ["en", "nl"])
def test_names_in_chat_messages(language):
    measured = shares(labelled(f"tuning.{language}"))
    assert measured["names"][0] >= 0.95
    assert measured["unlabelled"][0] <= 0.02


def test_extra_terms_are_masked_as_whole_words_in_any_case():
    text = Pseudonymiser(extra_terms=["Blue Heron", "art", "", "(.*"]).text("blue  HERON starts art")
    assert text == "<TERM_1> starts <TERM_2>"


def test_kept_terms_stay_but_do_not_shield_an_address():
    kept = Pseudonymiser(keep_terms=["Emma", "example.com"]).text
    assert kept("Hi emma, see www.example.com") == "Hi emma, see www.example.com"
    assert kept("emma.jones@example.com") == "<EMAIL_1>"


def test_vocabulary_spares_rare_words_but_not_a_person():
    own = Pseudonymiser(vocabulary=["You sell the Zorvex router."]).text
    assert mask("Is the Zorvex in stock?") == "Is the <PERSON_1> in stock?"
    assert own("Is the Zorvex in stock?") == "Is the Zorvex in stock?"
    assert own("My name is Zorvex") == "My name is <PERSON_1>"
    assert own("zorvex asked", known=["Zorvex"]) == "<ID_1> asked"


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Jeroen prefers a call on 0612345678", ["person", "phone"]),
        ("Mark prefers the aisle", ["person"]),
        ("Book it for Grace Young", ["person"]),
        ("Greet <PERSON_1> warmly", ["placeholder"]),
        ("Look up order 88213441 at https://example.com", ["id", "link"]),
        (
            "---\nname: refund-flow\n---\n# Refund Procedure\n"
            "\n1. **Customer Lookup**: call `get_user_details`."
            "\n2. Mark the order as returned. Bill nothing.\n3. Grant Gold members $50 within 24 hours."
            "\n- Hi! Will do. Escalate with transfer_to_human_agents, e.g. for {{customer_name}}.",
            [],
        ),
        (
            "Ask for:\n- Last name: required\n- Address: as on the invoice\n- Order number: 8 digits\n"
            "| Field | Rule |\n|---|---|\n| First name | required |\n| Postcode | optional |",
            [],
        ),
        (
            "## Werkwijze\n1. Vraag om het bestelnummer.\n2. Roep `zoek_bestelling` aan. Bel nooit.",
            [],
        ),
    ],
)
def test_personal_names_the_kinds(text, kinds):
    assert personal(text) == kinds


def test_placeholders_are_found_in_any_json():
    value = {"<ID_2>": [1, None, "<b> <PERSON_1> <PERSON_1> <STEP_1>"], "a": {"b": "<BIRTH_DATE_10>"}}
    assert placeholders(value) == ["<ID_2>", "<PERSON_1>", "<BIRTH_DATE_10>"]


def test_too_close():
    source = "Hello, my blue kettle started leaking after two days and I would like my money back."
    assert too_close(
        "My blue kettle started leaking after three days, and I would like my money back!", source
    )
    assert too_close("where is my order", "Where is my order?")
    assert not too_close("The toaster that I bought is broken. Can I get a refund?", source)
    assert not too_close("Hello there, my parcel is late and nobody answers", "Hello")
    assert not too_close("", "")


FRAGMENTS = [
    "Jan",
    "van",
    " ",
    "\n",
    "-",
    ".",
    "'",
    "06",
    "1234",
    "@",
    "my name is ",
    "<ID_1>",
    "İ",
    "ß",
    "{",
    '"',
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join))
def test_no_surroundings_hide_an_address_or_a_known_id(noise):
    masked = mask(f"{noise} qx7@example.com {noise} blue_fox {noise}", known=["blue_fox"])
    assert "qx7" not in masked
    assert "blue_fox" not in masked
    masked.encode()
