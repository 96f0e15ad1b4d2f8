import pytest
from helpers import assert_binds_nothing, assert_both_planners_find, faults, job, van


def test_the_case_deadline():
    assert_both_planners_find("deadline", 29)


@pytest.mark.parametrize("field", ["latest_start", "deadline"])
def test_the_checker_names_it(field):
    assert f"after its `{field}` of 4" in faults({"robots": [van()], "tasks": [job("a", 5, **{field: 4})]}, van=["a"])


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("windows")
