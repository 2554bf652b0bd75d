"""At which delay do graded neurons start to oscillate?

Ten graded neurons all inhibit each other. The script finds the delay beyond which a small push
grows, and compares it with the closed form of Marcus and Westervelt (1989).
"""

import numpy as np

import neurosim as ns

SIZE = 10
RATE = 200  # wakes in one time constant. With many, a run follows the differential equation

network = ns.Network((np.eye(SIZE) - 1) / (SIZE - 1))  # its least eigenvalue is -1


def mean_state(gain, delay, push, seed):
    run = ns.simulate(
        network,
        np.full(SIZE, push),
        neurons=ns.Graded(gain=gain),
        clock=ns.Poisson(RATE),
        links=ns.Links(delay),
        until=30,
        stop_early=False,
        record=ns.Samples(every=0.02),
        seed=seed,
    )
    return run.states().mean(axis=1)


def critical_delay(gain, seed):
    """Bisect between a delay at which the push dies away, and one at which it grows."""
    calm, swinging = 0.0, 3.0
    for _ in range(11):
        delay = (calm + swinging) / 2
        size = mean_state(gain, delay, 0.001, seed).abs()
        if size.loc[22:30].max() > size.loc[0:8].max():
            swinging = delay
        else:
            calm = delay
    return {"measured": (calm + swinging) / 2}


def closed_form(gain):
    frequency = np.sqrt(gain**2 - 1)
    return (np.pi - np.arctan(frequency)) / frequency


table = ns.sweep(critical_delay, {"gain": [1.5, 2, 3, 4, 6, 8]}, seed=0)
table["closed form"] = closed_form(table["gain"])
print(table[["gain", "measured", "closed form"]].round(3).to_string(index=False))

figure, (trace, border) = ns.plot.figure(columns=2)
for delay in (0.55, 0.4):
    trace.plot(mean_state(4, delay, 0.1, seed=0), label=f"gain 4, delay {delay}")
trace.set(xlim=(0, 15), xlabel="time", ylabel="mean state")
trace.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
gains = np.linspace(1.35, 8.5, 100)
border.plot(gains, closed_form(gains), label="closed form")
border.plot(table["gain"], table["measured"], "ko", label="measured")
border.text(1.3, 0.2, "settles")
border.text(4, 1.2, "oscillates")
border.set(xlabel="gain", ylabel="delay", ylim=0)
border.legend(frameon=False)
ns.plot.save(figure, "results/graded_delay/graded_delay.png")
