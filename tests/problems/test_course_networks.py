"""The course's networks for assignment, rooks and tours, by value and over all of their states."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from support import SIGMAS, all_states

import neurosim as ns
from neurosim.problems import TSP, Assignment, Rooks, restart

TIES = ["high", "low", "keep"]
COSTS = np.array([[9, 2, 7, 8], [6, 4, 3, 7], [5, 8, 1, 8], [7, 6, 9, 4]])
JOBS, CHEAPEST = Assignment(COSTS), [1, 0, 2, 3]
RECTANGLE = TSP.from_coordinates([[0, 0], [3, 0], [3, 4], [0, 4]])


STATES = all_states(16)
BOARDS = STATES.reshape(-1, 4, 4)
ON, IN_ROWS, IN_COLUMNS = STATES.sum(axis=1), BOARDS.sum(axis=2), BOARDS.sum(axis=1)
ROW_PAIRS, COLUMN_PAIRS = ((line * (line - 1) // 2).sum(axis=1) for line in (IN_ROWS, IN_COLUMNS))
CLASHES = ROW_PAIRS + COLUMN_PAIRS
IS_ANSWER = (CLASHES == 0) & (ON == 4)
RIVALS = (IN_ROWS[:, :, None] + IN_COLUMNS[:, None] - 2 * BOARDS).reshape(-1, 16)  # of each square


def ground(network):
    energies = network.energy(STATES)
    return energies == energies.min()


def with_thresholds(network, thresholds):
    return ns.Network(network.weights, thresholds, units="binary", tie="low", strict=False)


def test_assignment_weights_biases_and_energy():
    network = JOBS.course_network()
    assert network.weights[0].tolist() == [0, -18, -18, -18] + [-18, 0, 0, 0] * 3
    assert np.array_equal(-network.thresholds, 9 - COSTS.ravel())
    assert np.array_equal(network.energy(STATES), 18 * CLASHES - STATES @ (9 - COSTS.ravel()))
    assert (network.field(STATES)[RIVALS > 0] < 0).all()


def test_the_cheapest_assignment_costs_13():
    assert min(itertools.permutations(range(4)), key=JOBS.cost) == tuple(CHEAPEST)
    assert JOBS.cost(CHEAPEST) == 13
    network, best = JOBS.course_network(), JOBS.encode(CHEAPEST)
    assert network.energy(best) == -23
    assert STATES[ground(network)].tolist() == [best.tolist()]


@pytest.mark.parametrize(("tie", "count"), [("high", 24), ("low", 22), ("keep", 36)])
def test_the_tie_rule_decides_about_cells_without_bias(tie, count):
    stable = JOBS.course_network(tie=tie).is_stable(STATES)
    assert stable.sum() == count
    assert not CLASHES[stable].any()
    uses_dearest = STATES[:, COSTS.ravel() == 9].any(axis=1)
    assert np.array_equal(stable & IS_ANSWER, IS_ANSWER & ~(uses_dearest & (tie == "low")))
    assert (stable & ~IS_ANSWER).any() == (tie != "high")


def test_an_incomplete_board_can_tie_with_the_cheapest():
    network = Assignment(2 - np.diag([1, 1, 1, 0])).course_network()
    lowest = STATES[ground(network)]
    assert [*map(network.format, lowest)] == ["1000010000100000", "1000010000100001"]
    assert network.energy(lowest).tolist() == [-3, -3]


@pytest.mark.parametrize("tie", TIES)
@pytest.mark.parametrize("costs", [COSTS - 1, 1 - np.diag([1, 1, 1, 0])], ids=["plain", "tied"])
def test_any_penalty_above_the_dearest_cell_is_safe(costs, tie):
    # The least cost is 0 in both, as `network` counts from there.
    penalty, totals = costs.max() + 0.5, STATES @ costs.ravel()
    network = Assignment(costs).network(penalty, tie=tie)
    fields = network.field(STATES)
    assert fields[RIVALS > 0].max() <= -penalty < 0 < fields[RIVALS == 0].min()
    assert np.array_equal(network.is_stable(STATES), IS_ANSWER)
    assert np.array_equal(network.energy(STATES[IS_ANSWER]), totals[IS_ANSWER] - 4 * penalty)
    assert np.array_equal(ground(network), IS_ANSWER & (totals == totals[IS_ANSWER].min()))


def test_the_energy_with_unit_penalties_is_not_the_networks():
    printed = CLASHES + ((IN_COLUMNS - 1) ** 2).sum(axis=1) + STATES @ COSTS.ravel()
    network = JOBS.course_network()
    empty_and_cheapest = [0, int(network.format(JOBS.encode(CHEAPEST)), 2)]
    assert printed[empty_and_cheapest].tolist() == [4, 13]
    assert network.energy(STATES[empty_and_cheapest]).tolist() == [0, -23]


def test_the_course_schedule_falls_from_9_to_002_in_201_steps():
    temperatures = JOBS.course_schedule()(np.arange(202))
    assert temperatures == pytest.approx(9 * 0.97 ** np.arange(202))
    assert temperatures[200] > 0.02 > temperatures[201]


@pytest.mark.parametrize(("updates", "quoted"), [(0, 0.045), (1, 0.10), (16, 0.40)])
def test_how_often_cooling_finds_the_cheapest(updates, quoted):
    runs, quoted_runs = 10_000, 2000
    temperature = ns.Geometric(9, 0.97, every=updates / 16, stop=0.02) if updates else 0
    many = ns.ensemble(JOBS.course_network(), "random", temperature=temperature, runs=runs, seed=0)
    ends, counts = np.unique(many.states, axis=0, return_counts=True)
    costs = JOBS.costs_of(ends)
    assert not np.isnan(costs).any()
    spread = math.sqrt(quoted * (1 - quoted) * (1 / runs + 1 / quoted_runs))  # both are samples
    assert abs(counts[costs == 13].sum() / runs - quoted) <= SIGMAS * spread


def test_descent_is_blind_to_the_costs():
    assert ns.exact(JOBS.course_network()).basins["share"].tolist() == pytest.approx([1 / 24] * 24)


def test_rooks_fields_and_energy():
    network = Rooks(4).network()
    assert network.weights[0].tolist() == [0, -2, -2, -2] + [-2, 0, 0, 0] * 3
    assert network.thresholds.tolist() == [-1] * 16
    assert np.array_equal(network.field(STATES), 1 - 2 * RIVALS)
    assert np.array_equal(network.energy(STATES), 2 * CLASHES - ON)


@pytest.mark.parametrize(("side", "count"), [(2, 2), (3, 6), (4, 24)])
def test_the_stable_boards_are_the_placements(side, count):
    rooks, states = Rooks(side), all_states(side**2)
    stable = states[rooks.network().is_stable(states)]
    placements = sorted(tuple(rooks.decode(state)) for state in stable)
    assert placements == list(itertools.permutations(range(side)))
    assert rooks.network().energy(stable).tolist() == [-side] * count


@pytest.mark.parametrize("shuffle", [False, True])
def test_one_sweep_removes_the_attacks_and_the_next_fills_the_gaps(shuffle):
    network, clock = Rooks(4).network(), ns.Sweep(shuffle)
    once, twice = (
        ns.ensemble(network, STATES, clock=clock, until=sweeps, seed=0).states for sweeps in (1, 2)
    )
    numbers = 2 ** np.arange(16)[::-1]
    assert not CLASHES[once @ numbers].any()
    assert not IS_ANSWER[once @ numbers].all()
    assert IS_ANSWER[twice @ numbers].all()


def test_synchronous_rooks_blink(simulate):
    run = simulate(Rooks(4).network(), "0" * 16, clock=ns.Synchronous(), until=4, stop_early=False)
    assert run.states(range(5)).sum(axis=1).tolist() == [0, 16, 0, 16, 0]
    assert (run.outcome, run.period) == ("cycle", 2)


def test_120_boards_reach_a_placement_synchronously():
    answers = ns.exact(Rooks(4).network(), clock=ns.Synchronous())
    starts = answers.basins["certain"].groupby(answers.attractors["size"]).sum()
    assert starts.to_dict() == {1: 120, 2: 65536 - 120}


def test_a_squares_share_of_the_full_board():
    network, full, square = Rooks(4).network(), np.ones(16, int), 6
    lifted = full - (np.arange(16) == square)
    assert network.energy(full) == 80
    assert network.energy_shares(full)[square] == 5
    assert network.energy(lifted) - network.energy(full) == network.field(full)[square] == -11

    pairs_alone, halved = with_thresholds(network, 0), with_thresholds(network, -0.5)
    assert pairs_alone.energy_shares(full)[square] == 6
    assert (halved.energy_shares(full)[square], halved.energy(full)) == (5.5, 88)
    assert halved.energy(lifted) - halved.energy(full) != network.field(full)[square]


def test_the_rectangle_has_eight_tours_of_each_length():
    assert RECTANGLE.distances[0].tolist() == [0, 3, 5, 4]
    assert Counter(RECTANGLE.costs_of(STATES[IS_ANSWER])) == {14: 8, 16: 8, 18: 8}


def test_tour_weights_follow_the_formula():
    A, B, C, D = 7, 11, 13, 2
    network = RECTANGLE.course_network(A, B, C, D, self_connection=True)
    for city, stop, other, later in np.ndindex(4, 4, 4, 4):
        weight = -A * (city == other and stop != later) - B * (stop == later and city != other) - C
        weight -= D * RECTANGLE.distances[city, other] * ((later - stop) % 4 in (1, 3))
        assert network.weights[4 * city + stop, 4 * other + later] == weight
    assert network.thresholds.tolist() == [-4 * C] * 16

    corrected = RECTANGLE.course_network(A, B, C, D)
    assert np.array_equal(corrected.weights, network.weights + C * np.eye(16))
    assert corrected.thresholds.tolist() == [-4 * C + C / 2] * 16


@pytest.mark.parametrize("self_connection", [False, True])
def test_the_tour_energy_is_the_cost_less_a_constant(self_connection):
    A, B, C, D = 7, 11, 13, 2
    legs = np.einsum("sij,ik,skj->s", BOARDS, RECTANGLE.distances, np.roll(BOARDS, -1, axis=2))
    cost = A * ROW_PAIRS + B * COLUMN_PAIRS + C / 2 * (ON - 4) ** 2 + D * legs
    network = RECTANGLE.course_network(A, B, C, D, self_connection=self_connection)
    assert np.array_equal(network.energy(STATES), cost - C * 4**2 / 2)


def test_the_self_connection_leaves_a_city_with_minus_its_two_legs():
    network = RECTANGLE.course_network(32, 32, 32, self_connection=True)
    for tour in itertools.permutations(range(4)):
        legs = RECTANGLE.distances[tour, np.roll(tour, -1)]
        fields = network.field(RECTANGLE.encode(tour)).reshape(4, 4)[tour, range(4)]
        assert np.array_equal(fields, -legs - np.roll(legs, 1))


def test_a_field_between_0_and_c_toggles_at_every_visit(simulate):
    network = RECTANGLE.course_network(32, 32, 32, self_connection=True)
    start = "0000010000100001"
    assert 0 < network.field(start)[0] < 32
    run = simulate(network, start, clock=ns.Order([0] * 5))
    assert run.states(range(6))[0].tolist() == [0, 1] * 3


@pytest.mark.parametrize("tie", TIES)
@pytest.mark.parametrize("penalties", [(32, 32, 32), (15.5, 15.5, 30.5), ()], ids=str)
def test_within_the_safe_bounds_the_stable_states_are_the_tours(penalties, tie):
    network = RECTANGLE.course_network(*penalties, tie=tie)
    assert np.array_equal(network.is_stable(STATES), IS_ANSWER)
    assert RECTANGLE.costs_of(STATES[ground(network)]).tolist() == [14] * 8

    fields, is_on = network.field(STATES), STATES == 1
    assert (fields[is_on & (ON > 4)[:, None]] < 0).all()
    assert (fields[~is_on & (RIVALS == 0) & (ON < 4)[:, None]] > 0).all()
    assert (fields[is_on & (RIVALS > 0) & (ON == 4)[:, None]] < 0).all()


def variant(diagonal, threshold):
    """A row of the table of thresholds, with A = B = C = 32, D = 1 and n = 4."""
    active = -threshold / 32 + (0 if diagonal else 1 / 2)
    network = RECTANGLE.course_network(32, 32, 32, active=active, self_connection=bool(diagonal))
    assert (network.weights[5, 5], network.thresholds[5]) == (diagonal, threshold)
    return network


@pytest.mark.parametrize(
    ("diagonal", "threshold", "stable", "lowest"),
    [
        (0, -112, {4: 24}, 4),
        (-32, -128, {}, 4),
        (-32, -64, {}, 2),
        (-32, -256, {}, 6),
        (-32, 0, {0: 1}, 0),
        (0, -128, {4: 24}, 4),
        (0, -64, {2: 72}, 2),
    ],
)
def test_how_many_neurons_each_threshold_turns_on(diagonal, threshold, stable, lowest):
    network = variant(diagonal, threshold)
    assert Counter(ON[network.is_stable(STATES)]) == stable
    assert set(ON[ground(network)]) == {lowest}
    kinds = ns.exact(network, clock=ns.Sweep()).attractors["kind"]
    assert set(kinds) == {"fixed_point" if stable else "cycle"}


@pytest.mark.parametrize(
    ("diagonal", "threshold", "energy"), [(0, -112, -242), (-32, -128, -242), (0, -128, -306)]
)
def test_the_ground_states_are_the_shortest_tours(diagonal, threshold, energy):
    network = variant(diagonal, threshold)
    lowest = STATES[ground(network)]
    assert RECTANGLE.costs_of(lowest).tolist() == [14] * 8
    assert network.energy(lowest).tolist() == [energy] * 8
    assert np.array_equal(network.is_stable(STATES), IS_ANSWER & (diagonal == 0))


def test_restarts_detect_every_cycle_and_stop_at_the_first_tour():
    cycling = restart(RECTANGLE, variant(-32, -128), attempts=5, seed=0)
    assert cycling["outcome"].tolist() == ["cycle"] * 5
    assert not cycling["valid"].any()
    assert restart(RECTANGLE, variant(0, -112), seed=0)["valid"].tolist() == [True]
