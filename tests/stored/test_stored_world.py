"""Version 1 of the world file and the tasks file."""

from pathlib import Path

from workflowbench.live.own import FileWorld
from workflowbench.live.reference import Reference


def test_a_stored_world_opens_and_its_plans_run():
    world = FileWorld(Path(__file__).with_name("own_world") / "world.yaml")
    closing, asking, free = (Reference(world, world.task_at("test", n)) for n in range(3))
    assert sorted(map(str, closing.changes)) == [
        f'tickets: updated id={number}: status="closed"' for number in (1, 3, 4)
    ]
    assert list(map(str, asking.changes)) == ["notes: added ticket_id=1"]
    assert asking.answer == "Lost badge"
    assert [step.turn for step in asking.task.reference] == [0, 1]
    assert free.task.check({"notes": [{"ticket_id": 3}]}, None) is True
