"""The kernel's entry points: starting and stepping rows of arrays of episodes."""

from workflowbench.simulator.kernel.draws import combine, uniform
from workflowbench.simulator.kernel.encoding import encode
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import LENGTH, START, Array
from workflowbench.simulator.kernel.oracle import draw_fault_seed, faults_in_store
from workflowbench.simulator.kernel.primitives import prefetch
from workflowbench.simulator.kernel.transition import FROM_PLAN, advance, begin

# The columns of a row of `episode_keys`, which says what an episode is.
SEED_KEY, TRIAL, TASK, CONDITION = range(4)
# An environment's rows also count the episodes sampled, so that choosing one never rewinds them.
SAMPLED, KEY_COLUMNS = 4, 5

PackedArrays = tuple[Array, Array, Array, Array]  # worlds, agent states, plans, steps
SamplerArrays = tuple[Array, Array, Array, Array]  # see `EpisodeSampler`


@compiled
def start(
    packed: PackedArrays, worlds: Array, states: Array, episode_keys: Array, row: int
) -> bool:
    task_worlds, task_states, plans, steps = packed
    task, condition = episode_keys[row, TASK], episode_keys[row, CONDITION]
    worlds[row] = task_worlds[task]
    states[row] = task_states[task]
    first, length = int(plans[task, condition, START]), int(plans[task, condition, LENGTH])
    seed_key, trial = int(episode_keys[row, SEED_KEY]), int(episode_keys[row, TRIAL])
    return begin(worlds[row], states[row], steps, first, length, seed_key, trial)


@compiled
def sample_episode(sampler: SamplerArrays, episode_keys: Array, row: int) -> None:
    """Move a row on to its next trial, and pick that trial's condition and task."""
    cumulative, conditions, counts, tasks = sampler
    episode_keys[row, TRIAL] = episode_keys[row, SAMPLED]
    episode_keys[row, SAMPLED] += 1
    key = combine(episode_keys[row, SEED_KEY], episode_keys[row, TRIAL])
    draw, group = uniform(key, 0), 0
    while draw >= cumulative[group]:
        group += 1
    episode_keys[row, CONDITION] = conditions[group]
    episode_keys[row, TASK] = tasks[group, int(uniform(key, 1) * counts[group])]


@compiled
def sample_episodes(sampler: SamplerArrays, episode_keys: Array, rows: Array) -> None:
    for index in range(len(rows)):
        sample_episode(sampler, episode_keys, rows[index])


@compiled
def start_rows(
    packed: PackedArrays,
    worlds: Array,
    states: Array,
    episode_keys: Array,
    rows: Array,
    observations: Array,
    masks: Array,
) -> int:
    """Start the episodes of the listed rows. Returns a row that cannot be won, or -1."""
    for index in range(len(rows)):
        row = int(rows[index])
        if not start(packed, worlds, states, episode_keys, row):
            return row
        encode(states[row], observations[row], masks[row])
    return -1


@compiled
def step_one(
    worlds: Array, states: Array, action: int, arguments: int, observations: Array, mask: Array
) -> tuple[float, bool]:
    reward = advance(worlds[0], states[0], action, arguments)
    encode(states[0], observations, mask)
    return reward, bool(worlds[0].ended)


@compiled
def step_rows(
    worlds: Array,
    states: Array,
    rows: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    rewards: Array,
) -> None:
    """Step the listed rows, with no reset. The other arrays have an entry for each one listed."""
    for index in range(len(rows)):
        row = rows[index]
        rewards[index] = advance(worlds[row], states[row], int(actions[index]), FROM_PLAN)
        encode(states[row], observations[index], masks[index])


@compiled
def step_with_autoreset(
    packed: PackedArrays,
    sampler: SamplerArrays,
    episodes: tuple[Array, Array, Array],
    actions: Array,
    same_step: bool,
    out: tuple[Array, Array, Array, Array, Array, Array, Array],
    first: int,
    stop: int,
) -> int:
    """Step a range of rows, sampling new episodes as they end. Returns as `start_rows` does.

    With `same_step`, an episode's last observation goes to `final_observations`; without, the
    step after it only resets.
    """
    worlds, states, episode_keys = episodes
    observations, masks, rewards, ended, success, progress, final_observations = out
    for row in range(first, stop):
        world, state = worlds[row], states[row]
        prefetch(states, row + 1)  # a batch outgrows the processor's near caches
        prefetch(worlds, row + 1)
        resets = bool(world.ended)
        rewards[row] = 0 if resets else advance(world, state, int(actions[row]), FROM_PLAN)
        prefetch(observations, row + 1)
        ends = bool(world.ended) and not resets
        ended[row] = ends
        success[row] = ends and bool(world.success)
        progress[row] = world.stage_total / world.stages if ends else 0
        if ends and same_step:
            encode(state, final_observations[row], masks[row])
            resets = True
        if resets:
            sample_episode(sampler, episode_keys, row)
            if not start(packed, worlds, states, episode_keys, row):
                return row
        encode(state, observations[row], masks[row])
    return -1


@compiled
def encode_rows(states: Array, observations: Array, masks: Array) -> None:
    for row in range(len(states)):
        encode(states[row], observations[row], masks[row])


@compiled
def redraw_faults(worlds: Array, seed_key: int, trial: int) -> bool:
    """Give the first world the faults of another seed. Return False if none can be won."""
    return draw_fault_seed(worlds[0], seed_key, trial)


@compiled
def faults_of_rows(worlds: Array, faults: Array) -> None:
    for row in range(len(worlds)):
        faults[row] = faults_in_store(worlds[row])
