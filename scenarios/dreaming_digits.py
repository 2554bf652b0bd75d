"""Can a machine that has only seen digits dream new ones, even when its news is late?

A restricted Boltzmann machine learns from scribbled digits. It then runs freely, and fills in the
lower halves of digits that it has never seen.
"""

import numpy as np
from PIL import Image, ImageDraw

import neurosim as ns

SEED = 0
HIDDEN = 48
DREAMS = 200
DELAYS = [0, 1, 4]
# The path of the pen for each digit, over the keys 1 to 9 of a telephone.
KEYS = [(x, y) for y in (6, 24, 42) for x in (8, 20, 32)]
PATHS = [13971, 28, 136479, 1365697, 14639, 314697, 317964, 138, 1397146, 641397]
random = np.random.default_rng(SEED)


def scribble(digit):
    """A picture of 12 x 10 pixels. The nine keys move a little, so each picture is different."""
    keys = random.normal(KEYS, 2)
    paper = Image.new("L", (40, 48))
    points = [tuple(keys[int(key) - 1]) for key in str(PATHS[digit])]
    ImageDraw.Draw(paper).line(points, fill=255, width=7, joint="curve")
    return np.array(paper.reduce(4)) > 127


def distances(pictures):
    """The number of pixels in which each picture differs from the nearest one that was learnt."""
    return np.array([(picture != digits).sum(axis=(1, 2)).min() for picture in pictures])


digits, unseen = (np.array([scribble(k % 10) for k in range(count)]) for count in (3000, 200))
machine = ns.boltzmann.learn_restricted(digits, HIDDEN, cycles=4000, steps=10, seed=SEED)
network = machine.network

rows = {"unseen digits": unseen}
cooling = ns.Steps([0, 20, 50, 100, 200], [3, 2, 1.5, 1.2, 1])
for delay in DELAYS:
    options = {"temperature": cooling, "until": 400, "links": ns.Links(delay), "seed": SEED}
    dreams = ns.ensemble(network, "random", runs=DREAMS, **options)
    rows[f"dreams, delay {delay}"] = machine.visible(dreams.states)
rows["independent pixels"] = random.random(unseen.shape) < digits.mean(axis=0)
print("Pixels that differ from the nearest learnt digit, on average")
for name, pictures in rows.items():
    print(f"  {name:20}{distances(pictures).mean():5.1f}")

guesses = []
for picture in unseen[:50]:
    cue, known = ns.mask(picture, 0.5, seed=SEED)
    found = ns.sample(network, start=machine.with_hidden(cue), clamp=known, until=200, seed=SEED)
    guesses.append(machine.visible(found.means))
right = ((np.array(guesses) > 0.5) == unseen[:50])[:, 6:].mean()
usual = ((digits.mean(axis=0) > 0.5) == unseen[:50])[:, 6:].mean()
print(f"\nLower halves: {right:.0%} of pixels right, against {usual:.0%} for the commonest value")

rows |= {"top half clamped": unseen & (np.arange(12) < 6)[:, None], "mean of the runs": guesses}
rows["weights of hidden neurons"] = machine.hidden_weights
figure, axes = ns.plot.figure(len(rows), 1, panel=(8, 0.85))
for ax, (name, pictures) in zip(axes, rows.items(), strict=True):
    strip = np.hstack(np.pad(np.array(pictures[:10], float), ((0, 0), (0, 0), (0, 2))))
    colours = {"cmap": "RdBu_r", "clim": (-3, 3)} if "weights" in name else {"cmap": "Greys"}
    ax.imshow(strip, **colours)
    ax.set_axis_off()
    ax.text(-3, 6, name, ha="right", va="center")
ns.plot.save(figure, "results/dreaming_digits/dreaming_digits.png")
