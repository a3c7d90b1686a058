"""Whether the text environment is the same game, and what the `llm` suite costs and can tell.

    python -m benchmarks.language_fidelity

No model is called.
"""

import tempfile

from tests.simulator.text import player
from workflowbench import load_results, load_suite, run_suite, summarize
from workflowbench.agents.language import LanguageAgent
from workflowbench.agents.scripted import Expert
from workflowbench.agents.text import STRATEGIES
from workflowbench.evaluation.run.play import Played, describe, play
from workflowbench.evaluation.run.text.estimate import estimate
from workflowbench.evaluation.run.text.jobs import jobs_for
from workflowbench.llm import scripted_model
from workflowbench.simulator.text.functions import call_for

GPT_4O_MINI_PRICE = (0.15, 0.60)


def dialogue_of(job):
    with job.begin("text") as play:  # the simulator's holds nothing to release
        return play.dialogue


def replay_the_expert():
    jobs = jobs_for(
        "expert", ["optimal"], load_suite("llm", severities=["light", "severe"]).schedule(0)
    )
    (only,) = jobs[0].schedule.packed_rounds
    discrete = {
        e.id: e for e in describe("", only.packed, play(Expert(), only.packed, only.episode_keys))
    }
    same = 0
    for job in jobs:
        dialogue = dialogue_of(job)
        for action in discrete[job.episode.id].actions:
            dialogue.say(f"CALL: {call_for(dialogue.simulation, action)}")
        same += describe("", only.packed, Played.of(dialogue.simulation)) == [
            discrete[job.episode.id]
        ]
    print(f"The expert's actions as text: {same:,} of {len(jobs):,} episodes equal in every field")


def play_from_the_text():
    calm = load_suite("standard", conditions=["clean"], trials=1, fault_rate=0)
    jobs, solved = jobs_for("player", ["optimal"], calm.schedule(0)), 0
    for job in jobs:
        dialogue, result = dialogue_of(job), None
        moves = player.play(dialogue.opening)
        while not dialogue.ended:
            result = dialogue.say(moves.send(result))
        solved += bool(dialogue.simulation.world["success"])
    print(f"A player that reads only the text, clean plans and no faults: {solved} of {len(jobs)}")


def size_up_the_suite():
    suite, agent = load_suite("llm"), LanguageAgent(scripted_model("", price=GPT_4O_MINI_PRICE))
    for strategies in (["optimal"], STRATEGIES):
        print(
            estimate(",".join(strategies), agent, jobs_for("model", strategies, suite.schedule(0)))
        )
    with tempfile.TemporaryDirectory() as out:
        run_suite(suite, ["follower", "expert"], out)
        results = load_results(out)
    print("Half-widths of the 95% intervals, in points")
    flawed = results[results["plan"] == "flawed"]
    for rows, by in ((results, ["agent", "plan"]), (flawed, ["agent", "condition"])):
        figures = summarize(rows, by).set_index(by)
        for name in ("success", "drop"):
            figures[f"{name} ±"] = 50 * (figures[f"{name}_high"] - figures[f"{name}_low"])
        print(figures[["tasks", "success", "success ±", "drop ±"]].round(2).to_string())


if __name__ == "__main__":
    replay_the_expert()
    play_from_the_text()
    size_up_the_suite()
