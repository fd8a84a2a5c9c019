from tests.chaos.plans import short_plan
from tests.chaos.run import run


def test_nothing_is_lost_or_sold_twice_under_every_kind_of_fault(migrated):
    report = run(plan := short_plan(seed=1), migrated)
    record = report.record
    assert (report.violations, report.failed_audits) == ([], [])
    assert len(record.strikes) == len(plan.rounds[0])
    assert report.payments and record.sales and record.messages and (record.repairs or record.moves)
    assert {one.kind for one in record.requests if one.succeeded} >= {"book", "cancel"}
