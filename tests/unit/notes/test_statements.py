"""In any order of arrival, erasure and re-extraction, notes follow from the surviving statements."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from producer.contract.times import DAY, format_time
from resonance_worker.journal.database import Journal
from resonance_worker.notes import recording, rows
from resonance_worker.rules.records import Finding
from tests.support.extractions import extracted

MEMORY = 1
DAYS = st.integers(0, 7)
STEPS = st.tuples(st.sampled_from(["say", "say", "erase"]), DAYS, st.sampled_from(["Oslo", "Porto", "Leeds"]))


def saying(day, home):
    finding = Finding(0, "profile", f"Lives in {home}", "home", {"value": home})
    return replace(extracted(home, id=f"day-{day}", at=format_time(day * DAY)), findings=[finding])


@settings(max_examples=60)
@given(st.lists(STEPS, max_size=20))
def test_the_latest_surviving_statement_is_current_and_the_rest_are_history(steps):
    journal, said = Journal(None), {}
    with journal.write() as db:
        for action, day, home in steps:
            if action == "say":
                recording.record(db, MEMORY, saying(day, home), again=day in said)
                said[day] = home
            else:
                recording.erase(db, MEMORY, event_id=f"day-{day}")
                said.pop(day, None)
            held = {n.details["value"]: (n.current, n.reinforcements + 1) for n in rows.of_memory(db, MEMORY)}
            homes = list(said.values())
            assert held == {one: (one == said[max(said)], homes.count(one)) for one in homes}
    journal.close()
