"""Reading a replay: the data in its file, and what a browser draws."""

import base64
import json
import re
import zlib

import numpy as np

from neurosim.plot.replay_page import replay

CELLS = """(canvas, [rows, columns]) => {
  const pen = canvas.getContext("2d");
  const cell = Math.floor(Math.min((canvas.width - 8) / columns, (canvas.height - 8) / rows));
  const [left, top] = [(canvas.width - cell * columns) / 2, (canvas.height - cell * rows) / 2];
  return Array.from({ length: rows * columns }, (_, k) => {
    const x = left + cell * ((k % columns) + 0.5);
    const y = top + cell * (Math.floor(k / columns) + 0.81);
    return pen.getImageData(x, y, 1, 1).data[0];
  });
}"""  # the red of each cell, between the marks at its middle and those at its edge
PIXELS = """(canvas, names) => {
  const style = getComputedStyle(canvas);
  const wanted = names.map((name) => parseInt(style.getPropertyValue(`--${name}`).slice(1), 16));
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let k = 0; k < data.length; k += 4)
    count += wanted.includes((data[k] << 16) | (data[k + 1] << 8) | data[k + 2]);
  return count;
}"""


def enter(page, field, value):
    page.eval_on_selector(
        field, "(e, value) => { e.value = value; e.dispatchEvent(new Event('change')) }", str(value)
    )


def now(page):
    return float(page.input_value("#time"))


def drawn(page, figure):
    values = page.locator(f"{figure} .neuron > .value").all_text_contents()
    return [{"+": 1, "\N{MINUS SIGN}": -1, "?": 0}[value] for value in values]


def pixels(page, figure, *colours):
    """How many pixels of a grid have one of these colours of the style sheet."""
    return page.eval_on_selector(f"{figure} canvas", PIXELS, colours)


def unpacked(value):
    if "deflated" not in value:
        return value
    return np.frombuffer(zlib.decompress(base64.b64decode(value["deflated"])), value["dtype"])


def data_in(text):
    source = re.search(r'type="application/json">(.*?)</script>', text)[1]
    return json.loads(source, object_hook=unpacked)


def shown(run, **options):
    return data_in(replay(run, **options).html)["runs"][0]
