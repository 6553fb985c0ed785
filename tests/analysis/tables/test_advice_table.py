import io

import polars as pl
import pytest

from analysis.errors import InputError
from analysis.policies.kinds import Responsive, Step
from analysis.tables.advice_table import with_advice_shown

STEP = Step(level=0.5)


def applied(text, policy=STEP, **options):
    return with_advice_shown(policy, text.encode(), "table.csv", **options)


def test_every_other_cell_stays_as_it_was():
    text = ',id,note,note,Advice\n1,007,"a, ""b""\nc",=1+1,0.200\n2,1e5,NA,,-.7\n'
    expected = '"",id,note,note,Advice,advice_shown\n1,007,"a, ""b""\nc",=1+1,0.200,0.5\n2,1e5,NA,,-.7,-0.5\n'
    assert applied(text) == expected


def test_an_earlier_advice_shown_is_replaced_where_it_stands():
    assert applied("Advice shown;advice;x;\nold;0;y;\n", scale="signed") == "advice_shown,advice,x\n0.0,0,y\n"


def test_advice_is_shown_on_the_tables_own_scale():
    options = {"renames": {"advice": "AI", "participant": "id"}, "scale": "percent"}
    assert applied("AI\n62\n10\n", **options) == "AI,advice_shown\n62,75.0\n10,25.0\n"


def test_one_column_may_hold_decimal_commas():
    assert applied("advice\n-0,2\n") == 'advice,advice_shown\n"-0,2",-0.5\n'


def test_the_first_answer_is_needed_only_by_a_policy_that_uses_it():
    policy = Responsive(alpha=1, beta=0, shift=(0, 1))
    assert applied("advice,response_1\n0.2,-0.6\n", policy).endswith(f",{policy.show(0.2, -0.6)}\n")
    with pytest.raises(InputError, match="no column named 'response_1'"):
        applied("advice\n0.2\n", policy)


@pytest.mark.parametrize("rows", [1, 3, 20])
def test_values_that_could_be_probabilities_need_their_scale_however_few(rows):
    table = "advice" + "\n0.3" * rows
    with pytest.raises(InputError, match="--scale"):
        applied(table)
    assert applied(table, scale="probability").endswith("0.3,0.25\n")


def test_a_workbooks_text_does_not_become_a_formula():
    file = io.BytesIO()
    pl.DataFrame({"note": ["=1+1"], "advice": [-0.2]}).write_excel(file)
    assert with_advice_shown(STEP, file.getvalue(), "t.xlsx") == "note,advice,advice_shown\n'=1+1,-0.2,-0.5\n"
