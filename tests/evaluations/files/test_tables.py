"""Suites read from CSV and XLSX."""

import io
from datetime import date

import openpyxl
import pytest

from tests.support.files import read, scenarios, workbook

CLEAN = (
    "scenario,input,contains_text,max_latency\n"
    'Refund,"Charged 1,50; twice",007,2.5\nRefund,Merci é,,\nHours,Open?,9,3\n'
)
ROWS = [
    ["scenario", "input", "contains_text", "max_latency"],
    ["Refund", "Charged 1,50; twice", "007", 2.5],
    ["Refund", "Merci é", None, None],
    ["Hours", "Open?", 9, 3],
]
EXPECTED = [
    {
        "title": "Refund",
        "steps": [
            {
                "input": "Charged 1,50; twice",
                "checks": [
                    {"kind": "contains_text", "expected": "007"},
                    {"kind": "max_latency", "max_seconds": 2.5},
                ],
            },
            {"input": "Merci é"},
        ],
    },
    {
        "title": "Hours",
        "steps": [
            {
                "input": "Open?",
                "checks": [
                    {"kind": "contains_text", "expected": "9"},
                    {"kind": "max_latency", "max_seconds": 3},
                ],
            }
        ],
    },
]
SEMICOLONS = (
    "Title;Input;Contains Text;MAX-LATENCY\r\n"
    'Refund;"Charged 1,50; twice";007;2,5\r\n;Merci é;;\r\nHours;Open?;9;3'
)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        SEMICOLONS.encode("utf-8-sig"),
        f"sep=;\r\n{SEMICOLONS}",
        SEMICOLONS.replace(";", "\t").replace("50\t", "50;").encode("utf-16"),
        "Support tests, January,,\n,,,\n" + CLEAN.replace("\nHours", "\n\n,,,\n Hours "),
        CLEAN.replace("\n", ",,\r"),
        CLEAN.replace(",2.5", ",2.5E+00").replace(",3\n", ",3E+00\n"),
    ],
)
def test_a_csv_as_people_save_it_gives_the_same_suite(data):
    parsed = read("suite.csv", data)
    assert scenarios(parsed) == EXPECTED
    assert all(notice.level == "info" for notice in parsed.notices)


def test_a_workbook_gives_the_same_suite_under_a_title_and_after_a_cover_sheet():
    parsed = read("suite.xlsx", workbook([["Read me"]], [["Support tests"], [], *ROWS]))
    assert scenarios(parsed) == EXPECTED
    assert [notice.place for notice in parsed.notices] == [
        "suite.xlsx [Sheet1], row 1",
        "suite.xlsx [Sheet], row 1",
    ]


def test_a_workbooks_numbers_are_read_as_shown_and_its_dates_are_reported():
    book = openpyxl.Workbook()
    book.active.append(["input", *["contains_text"] * 4])
    book.active.append(["Hi", 7, 1.5, 0.15, date(2027, 1, 31)])
    for cell, shown in zip(book.active[2][1:], ["000", "0.00", "0%"], strict=False):
        cell.number_format = shown
    book.save(output := io.BytesIO())
    parsed = read("suite.xlsx", output.getvalue())
    assert [check.expected for check in parsed.suite.scenarios[0].steps[0].checks] == [
        "007",
        "1.50",
        "15%",
        "2027-01-31",
    ]
    assert "E2 holds a date" in parsed.notices[0].message


def test_a_workbooks_format_never_rounds_a_number_or_goes_unreported():
    book = openpyxl.Workbook()
    book.active.append(["input", "max_cost", "contains_text"])
    book.active.append(["Hi", 0.004, 5])
    book.active["B2"].number_format, book.active["C2"].number_format = "0.00", '"$"#,##0.00'
    book.save(output := io.BytesIO())
    parsed = read("suite.xlsx", output.getvalue())
    cost, text = scenarios(parsed)[0]["steps"][0]["checks"]
    assert (cost["max_eur"], text["expected"]) == (0.004, "5")
    assert [notice.message[:2] for notice in parsed.notices] == ["B2", "C2"]


def test_a_cell_may_hold_several_checks():
    text = 'input,check,polite_tone\nHi,"not_contains_text: a; b\nnot_contains_text: c; valid_json",WAAR\n'
    assert [list(check.values()) for check in scenarios(read("s.csv", text))[0]["steps"][0]["checks"]] == [
        ["not_contains_text", "a; b"],
        ["not_contains_text", "c"],
        ["valid_json"],
        ["polite_tone"],
    ]


@pytest.mark.parametrize("between", ["\n", " \n\n", "; ", ", "])
@pytest.mark.parametrize("kind", ["not_contains_text", "Not contains text", "NOT-CONTAINS-TEXT "])
def test_the_checks_in_a_cell_are_told_apart_however_they_are_spelt(kind, between):
    cell = between.join([f"{kind}: a", f"{kind}: b", "llm_judge: Short, polite tone", "valid_json"])
    checks = scenarios(read("s.csv", f'input,check\nHi,"{cell}"\n'))[0]["steps"][0]["checks"]
    assert [check.get("expected") for check in checks] == ["a", "b", "Short, polite tone", None]


@pytest.mark.parametrize("text", ["input\nOne\nTwo\nOne\n", "scenario,input\n,One\n,Two\n,One\n"])
def test_rows_without_scenario_titles_are_each_a_scenario(text):
    assert [s["title"] for s in scenarios(read("suite.csv", text))] == ["One", "Two", "One"]


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("VARIABLES.ORDER", "order"),
        ("Variables.Order", "order"),
        ("variables.ORDER", "ORDER"),
        ("Variables.orderId", "orderId"),
    ],
)
def test_a_variable_keeps_its_case_unless_the_whole_heading_changed(heading, name):
    parsed = read("suite.csv", f"input,{heading}\nHi,007\n")
    assert scenarios(parsed)[0]["variables"] == {name: "007"}
    assert bool(parsed.notices) == (name not in heading)


def test_a_column_that_is_not_carried_over_is_a_warning():
    (notice,) = read("suite.csv", "input,expected\nHi,Hello\n").notices
    assert (notice.level, notice.line) == ("warning", 1)
    assert "expected" in notice.message and "equals_text" in notice.message
