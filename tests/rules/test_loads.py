from fleets import assert_case_costs, assert_refused, reasons
from helpers import assert_binds_nothing, faults, job, van


def test_the_case_reload():
    plan = assert_case_costs("reload", 56, is_modelled=False)
    assert [each.key[0] for each in plan.routes["van"]].count("depot") == 1


def test_a_load_that_is_too_heavy_for_one_draws_a_team():
    assert len(assert_case_costs("heavy", 120, is_modelled=False).teams()["lift"]) == 2


def test_the_checker_holds_each_kind_of_goods_to_its_own_capacity():
    tasks = [job("a", 1, pickup={"totes": 2}), job("b", 2, pickup={"totes": 1, "boxes": 1})]
    day = {"robots": [van(capacity={"totes": 2, "boxes": 9})], "tasks": tasks, "depots": [job("store", 0, 0)]}
    assert "totes" in faults(day, van=["a", "b"])
    assert not faults(day, van=["a", {"depot": "store"}, "b"])


def test_a_load_that_no_team_can_carry_is_left_out_with_that_reason():
    [reason] = reasons(robots=[van(count=2, capacity=3)], tasks=[job("a", 1, pickup=7)]).values()
    assert "carry" in reason


def test_a_kind_of_goods_that_nobody_carries_is_refused():
    assert_refused("tots", robots=[van(capacity={"totes": 1})], tasks=[job("a", 1, pickup={"tots": 1})])


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("loads")
