"""Colours from Okabe and Ito's palette, which colour-blind readers can tell apart."""

ACCENT, GREY = "#D55E00", "#8C8C8C"
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#000000")
