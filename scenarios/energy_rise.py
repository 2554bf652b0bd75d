"""Which message made the energy rise?

In the four-pixel network, one pixel too many is black. Neuron 0 corrects that by turning white.
Before its message arrives, neuron 1 turns white too, and the energy rises.
"""

from pathlib import Path

import neurosim as ns

OUT = Path("results/energy_rise")

network = ns.hebb(["++--", "+-+-", "+--+"])
clock = ns.Order([0, 1, 3], times=[1, 1.6, 3.2])
run = ns.simulate(network, "+++-", clock=clock, links=ns.Links(delay=1), record="messages")

shares = ns.blame(run)
late = shares.query("cause == 'in_flight'").iloc[0]
on_link = run.messages.query("sender == @late.source and receiver == @late.neuron")
culprit = on_link.query("sent < @late.time < arrived").iloc[0]
own, rise = shares.query("cause == 'own'")["delta"].iloc[0], shares["delta"].sum()

print(shares.to_string(index=False))
print(f"""
At t = {late["time"]:g}, neuron {late["neuron"]} expected to change the energy by {own:+g}, \
and changed it by {rise:+g}.
The difference is one message: neuron {culprit["sender"]} sent it at t = {culprit["sent"]:g}, \
and it arrived at t = {culprit["arrived"]:g}.
""")

figure, (top, bottom) = ns.plot.figure(rows=2, panel=(8, 2.7), sharex=True)
ns.plot.raster(run, until=4.5, ax=top).images[0].set_alpha(0.25)
for message in run.messages.itertuples():
    colour, width = ("#D55E00", 3) if message.Index == culprit.name else ("#555555", 0.8)
    arrow = {"arrowstyle": "->", "color": colour, "lw": width}
    top.annotate(
        "", (message.arrived, message.receiver), (message.sent, message.sender), arrowprops=arrow
    )
top.plot(run.flips["time"], run.flips["neuron"], "ko")
top.set(
    xlabel="", title="flips (dots) and messages (arrows); shaded is high; the thick one is to blame"
)
ns.plot.energy(run, until=4.5, ax=bottom)
ns.plot.save(figure, OUT / "energy_rise.png")
ns.plot.replay(run, OUT / "energy_rise.html", title="One mistake, put right twice")
print(f"The figure and a page that replays the run are in {OUT}")
