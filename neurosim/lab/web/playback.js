// Plays back the flips that Python recorded. It simulates nothing.

const LONGEST_PLAY_SECONDS = 5;
const FEWEST_STEPS_A_SECOND = 2;

export function render({ model, el }) {
  let player; // its time is counted in steps of the trajectory
  follow(model, el, (run) => {
    player?.pause();
    const { energies, neurons, flipsDone, hotUntil } = run;
    const { times, values } = energies;
    const last = times.length - 1;
    const screen = html("div", { class: "screen" });
    const readout = html("output");
    const plot = svg("svg", { class: "energy-chart", role: "img", "aria-label": "Energy over time" });
    const play = html("button", { class: "plain", "data-key": "play" });
    const slider = { type: "range", min: 0, max: last, "data-key": "scrub" };
    const scrubber = html("input", { ...slider, "aria-label": "Step of the run" });
    const seek = (time) => player.seek(countThrough(times, time) - 1);
    const end = 1.04 * Math.max(run.fullUntil, hotUntil, 1);
    const chart = new EnergyChart(plot, [run], end, seek, hotUntil);

    const pace = Math.max(last / LONGEST_PLAY_SECONDS, FEWEST_STEPS_A_SECOND);
    player = new Player(0, last, pace, () => {
      const step = Math.floor(player.time);
      const [pixels, flipped] = [pixelsOf(run.start), neurons.slice(0, flipsDone[step])];
      for (const cell of flipped) pixels.highs[cell] = !pixels.highs[cell];
      const marked = step > 0 && step < last ? flipped.slice(flipsDone[step - 1]) : [];
      screen.replaceChildren(picture(pixels, { grid: true, marked }));
      chart.show(times[step]);
      scrubber.value = step;
      say(play, player.isPlaying ? "Pause" : "Play");
      const energy = minus(values[step].toFixed(2));
      readout.value = `step ${step} of ${last}, t = ${times[step].toFixed(2)}, energy ${energy}`;
    });
    play.onclick = () => player.toggle();
    scrubber.oninput = () => player.seek(scrubber.valueAsNumber);
    player.seek(last);

    const words = html("div", {}, html("h2", {}, run.title), html("p", {}, run.story));
    const legend = html(
      "p",
      { class: "legend" },
      html("b", {}, "Energy"),
      hotUntil > 0 && html("small", { class: "shaded" }, "temperature above 0"),
      run.rises.times.length > 0 && html("small", { class: "rose" }, "\u25b2 energy rose"),
    );
    const controls = html("div", { class: "controls" }, play, scrubber);
    return [html("div", { class: "scene" }, screen, words), legend, plot, controls, readout];
  });
}
