import numpy as np
import pandas as pd
import polars as pl
import pytest

from analysis.errors import InputError
from analysis.policies.kinds import Responsive, Step, load_policy
from analysis.tables.advice_table import with_advice_shown

STEP, RESPONSIVE = Step(level=0.5), Responsive(alpha=1.5, beta=0.2, shift=(0.0, 0.4), max_distortion=0.3)


def test_a_number_gives_a_number_a_list_a_list_and_anything_else_an_array():
    assert STEP.show(30, scale="percent") == 25.0
    assert STEP.show([0.3, 0.5, 0.7], scale="probability") == [0.25, 0.5, 0.75]
    assert STEP.show([]) == []
    for advice in (np.array([-0.2, np.nan]), pd.Series([-0.2, None]), pl.Series([-0.2, None]), (-0.2, None)):
        np.testing.assert_array_equal(STEP.show(advice), np.array([-0.5, np.nan]), strict=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"advice": [0.2, 70], "response_1": 0}, "`advice` holds 70, but with scale='signed'"),
        ({"advice": 0.2, "response_1": -0.4, "scale": "probability"}, "`response_1` holds -0.4"),
        ({"advice": "high", "response_1": 0}, "must be a number"),
        ({"advice": [0, 0], "response_1": [0, 0, 0]}, "has shape"),
        ({"advice": 0, "response_1": 0, "scale": "odds"}, "`scale` must be one of"),
        ({"advice": 0}, "needs the first answer"),
    ],
)
def test_values_that_cannot_be_advice_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        RESPONSIVE.show(**arguments)


@pytest.mark.parametrize(("policy", "scale", "rows"), [(STEP, "probability", 201), (RESPONSIVE, "percent", 201**2)])
def test_the_look_up_table_agrees_with_the_apply_command(policy, scale, rows, tmp_path):
    policy.save(tmp_path / "policy.json")
    load_policy(tmp_path / "policy.json").save_table(tmp_path / "table.csv", scale=scale)
    table = pl.read_csv(tmp_path / "table.csv", infer_schema_length=None)
    applied = with_advice_shown(policy, table.drop("advice_shown").write_csv().encode(), "table.csv", scale=scale)
    assert table.height == rows
    assert pl.read_csv(applied.encode(), infer_schema_length=None).equals(table)
