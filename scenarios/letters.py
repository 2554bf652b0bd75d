"""Why does Hebb's rule lose the alphabet, and what holds it?

Letters agree in most of their pixels, but Hebb's rule needs patterns that agree in about half.
"""

import string
from pathlib import Path

from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

import neurosim as ns

OUT = Path("results/letters")


def pictures_of(characters, folder, shape):
    """Write picture files, and read them back as you would your own."""
    folder.mkdir(parents=True, exist_ok=True)
    font = ImageFont.truetype(findfont("DejaVu Sans:bold"), 100)
    for number, character in enumerate(characters):
        picture = Image.new("L", (112, 112), "white")
        ImageDraw.Draw(picture).text((56, 54), character, font=font, anchor="mm")
        picture.save(folder / f"{number}.png")
    return ns.read_patterns(folder, shape=shape)


letters = pictures_of(string.ascii_uppercase, OUT / "alphabet", (16, 16))
cues = [ns.corrupt(letter, 0.1, seed=k) for k, letter in enumerate(letters)]
networks = {
    "Hebb": ns.hebb(letters),
    "Storkey": ns.storkey(letters),
    "projection": ns.projection(letters),
    "projection, ridge 0.04": ns.projection(letters, ridge=0.04),
}
rows, recalled = {"stored": letters, "10% noise": cues}, {}
for name, network in networks.items():
    rows[name] = ns.ensemble(network, cues, seed=0).states.reshape(letters.shape)
    recalled[name] = (rows[name] == letters).all(axis=(1, 2)).sum()
    stable = ns.stability(network, letters)["stable"].sum()
    print(f"{name:23} {stable:2} of 26 letters are stable, and {recalled[name]:2} recalled exactly")
ns.plot.save(ns.plot.gallery(rows), OUT / "letters.png")

# A cue can also be a part of a picture. The known neurons are clamped, and the others change.
pictures = pictures_of("☺☂✈♞♫✿", OUT / "symbols", (48, 48))
network = ns.projection(pictures, ridge=0.04)
masked = [ns.mask(picture, 0.6, seed=k) for k, picture in enumerate(pictures)]
ends = [ns.simulate(network, cue, clamp=known, seed=0).state for cue, known in masked]
completed = sum((end == picture.ravel()).all() for end, picture in zip(ends, pictures, strict=True))
print(f"\n{completed} of {len(pictures)} pictures are completed exactly from their top 40%")
rows = {"stored": pictures, "masked": [cue for cue, _ in masked], "recalled": ends}
ns.plot.save(ns.plot.gallery(rows), OUT / "pictures.png")
print(f"The figures are in {OUT}")
