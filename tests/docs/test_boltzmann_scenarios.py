"""The scenarios on Boltzmann machines find what they set out to show."""

from support import SIGMAS


def test_hidden_units(play):
    scope, printed = play("hidden_units", TRIALS=3)
    assert "1 XOR 1 = 0, with the hidden neuron at 1" in printed
    assert "0 XOR 1 = 1, with the hidden neuron at 0" in printed
    alone, helped = (history["divergence"] for history in scope["histories"].values())
    assert helped.iloc[-1] < 0.2 < 1 <= alone.min()
    assert "3 of 3 trials solved" in printed


def test_sampling_bias(play):
    scope, _ = play("sampling_bias", UNTIL=500)
    for table in scope["tables"].values():
        assert table["biased"].is_monotonic_increasing
        assert table["biased"].iloc[[0, -1]].tolist() == [False, True]
    table = scope["tables"]["synchrony"]
    assert ((table["distance"] - scope["exact"]).abs() < SIGMAS * table["noise"]).all()
