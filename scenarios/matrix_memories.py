"""What does a memory that recalls in one step get wrong, and what does putting it right cost?

First come worked examples for Willshaw's memory, the linear memory and OLAM. Then similar inputs
are made orthogonal before they are stored, which removes crosstalk but magnifies noise.
"""

from pathlib import Path

import numpy as np

import neurosim as ns

OUT = Path("results/matrix_memories")
np.set_printoptions(precision=4, suppress=True)
figure, (grid, ax) = ns.plot.figure(columns=2, panel=(4.4, 3.6), width_ratios=[3, 4])

x, y = ["10110001", "11010110", "01010010"], ["01100110", "10100101", "00110101"]
for count in (2, 3):
    memory = ns.Willshaw(x[:count], y[:count])
    answers = ["".join(map(str, row)) for row in memory.recall(x[:count])]
    wrong = [
        f"{got} for {wanted}" for got, wanted in zip(answers, y, strict=False) if got != wanted
    ]
    print(f"Willshaw, {count} pairs: {memory.weights.sum()} weights set; wrong: {wrong or 'none'}")
ns.plot.state(memory.weights, ax=grid).set(xticks=range(8), yticks=range(8))
grid.set(title="Willshaw's weights (dark is 1)", xlabel="input", ylabel="output")

x = [[0, 0, -0.15, -0.29, 0.88, -0.29, -0.15, 0], [0, 0.89, 0, -0.40, -0.09, -0.06, 0, 0]]
signal, crosstalk = ns.LinearMemory(x, ["01001011", "00111000"]).split(x[0])
print(f"\nLinear, first cue:\n  signal    {signal}\n  crosstalk {crosstalk}\n")

x, y = [[0.1, -0.2], [0.7, 0.3]], [0.9, 0.5]
for kind in (ns.LinearMemory, ns.OLAM):
    memory = kind(x, y, normalize=True)
    print(f"{kind.__name__}: weights {memory.weights[0]}, recalls {memory.recall(x)} for {y}")

# Ten similar inputs. A cue must go through the same linear map that made the inputs orthogonal.
random = np.random.default_rng(0)
x = random.normal(size=20) + 0.5 * random.normal(size=(10, 20))
x /= np.linalg.norm(x, axis=1, keepdims=True)
y = np.eye(10)
orthogonal = ns.orthogonalize(x)
change = ns.OLAM(x, orthogonal)
recalls = {
    "as they are": ns.LinearMemory(x, y).recall,
    "made orthogonal": lambda cues: ns.LinearMemory(orthogonal, y).recall(change.recall(cues)),
}

noises, wanted = np.linspace(0, 1, 21), np.tile(y, (200, 1))
jitter = random.normal(size=(len(wanted), 20))
errors = {
    name: np.array(
        [np.sqrt(np.mean((recall(wanted @ x + s * jitter) - wanted) ** 2)) for s in noises]
    )
    for name, recall in recalls.items()
}
plain, mended = errors.values()
print(f"\nOn clean cues, orthogonal inputs cut the error from {plain[0]:.2f} to {mended[0]:.2f}.")
print(f"But they magnify noise, and do worse from a noise of {noises[mended > plain][0]:.2f} on.")

for name, error in errors.items():
    ax.plot(noises, error, label=f"inputs {name}")
ax.set_title("a linear memory of ten similar inputs")
ax.set(xlabel="noise in each value of the cue", ylabel="root-mean-square error")
ax.legend(frameon=False)
ns.plot.save(figure, OUT / "matrix_memories.png")
print(f"The figure is in {OUT}")
