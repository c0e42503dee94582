"""Backs a crew up partway through its random steps, restores that at the end, and holds the result to the model."""

from copy import copy

import pytest

from crewmind.store.texts import STAND_IN
from tests.invariants.machine import NAMES, Machine
from tests.invariants.steps import take_small_steps
from tests.invariants.test_any_order import FIRST_SEED, STEPS

STEPS_EACH_SIDE = 20
STEPS_A_RESTORE = 200


def back_up(home, backup, has_lost_texts=False):
    """Without them it is still written, and says so."""
    done = home.command("backup", backup)
    assert done.returncode == 0 or (has_lost_texts and "missing or damaged" in done.stderr), done.stderr


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + max(1, STEPS // STEPS_A_RESTORE)))
def test_a_restore_loses_nothing_of_the_backup_and_revives_nothing(seed, blank_home, tmp_path, monkeypatch):
    home, backup = blank_home, tmp_path / "backup.zip"
    if seed % 2:
        take_small_steps(monkeypatch, step=2, mark_step=2, finished_at_once=2)
    with home.serving() as operator:
        admin = operator.server.agent(operator.call("createCrew", "key", name="crew")["key"])
        machine = Machine(seed, admin, operator, home.clock, home.folder)
        machine.begin()
        machine.take_steps(STEPS_EACH_SIDE)
        machine.note("BACKUP")
        back_up(home, backup, has_lost_texts=any(each.lost for each in machine.model.memories))
        then = {each: (copy(each), each.taints) for each in machine.model.memories}
        machine.take_steps(STEPS_EACH_SIDE)
        machine.end()
    home.restore(backup)
    with home.serving() as operator, machine.logged():
        machine.move_to(operator.server)
        machine.work("FINISH_TASKS")
        for memory, (saved, taints_then) in then.items():
            assert_restored(machine, memory, saved, taints_then)
        for name in NAMES:
            spaces = {each["name"] for each in machine.agents[name].call("spaces", "name")}
            assert machine.model.reads(name, "team") or "team" not in spaces
        machine.verify()


def assert_restored(machine, memory, saved, taints_then):
    """A retraction that was lifted after the backup may hold again: that errs on the safe side."""
    found = machine.witness(memory).memory(memory.id, "content status suspect")
    if memory.erased or saved.expired or (memory.has_ttl and memory.aged):
        assert found is None, memory
        return
    assert found["content"] == (STAND_IN if saved.lost else memory.text), memory
    is_tainted = found["status"] in ("RETRACTED", "QUARANTINED")
    assert bool(memory.taints) <= is_tainted <= bool(memory.taints or taints_then), memory
    assert is_tainted or found["suspect"] or not machine.suspicion.must_be_asked(memory), f"{memory} must be suspect"


def test_a_restored_retraction_has_its_suspects_and_its_claim_stays_withdrawn(blank_home, tmp_path):
    home, backup, claim = blank_home, tmp_path / "backup.zip", "Brass hinges cost 4 euros each at Norvik."
    with home.serving() as admin:
        price, bob = admin.write(claim, space="shared"), admin.add_agent("bob").in_run("quote")
        bob.memory(price)
        budget = bob.write("The door budget is 800 euros.")
        admin.call("receipts", "nodes { at }", agent="bob")
        back_up(home, backup)
        admin.retract(price)
    home.restore(backup)
    with home.serving() as admin:
        bob = bob.on(admin.server)
        assert bob.remember(claim)["status"] == "QUARANTINED"
        admin.work("FINISH_TASKS")
        assert bob.rechecks() == [budget]
        assert bob.standing(bob.write("Order 200 doors.")) == "SUSPECT"
