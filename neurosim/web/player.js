// The clock of a playback. It goes from `start` to `end`, by `pace` units each second.

const LONGEST_FRAME_SECONDS = 0.25; // so that a hidden tab does not skip ahead

class Player {
  constructor(start, end, pace, onChange) {
    Object.assign(this, { start, end, pace, onChange, time: start, isPlaying: false, speed: 1 });
  }

  seek(time) {
    this.time = clip(time, this.start, this.end);
    this.pause();
  }

  pause() {
    this.isPlaying = false;
    cancelAnimationFrame(this.frame);
    this.onChange();
  }

  toggle() {
    if (this.isPlaying) return this.pause();
    if (this.time >= this.end) this.time = this.start;
    this.isPlaying = true;
    let then = performance.now();
    const advance = () => {
      const now = performance.now();
      this.time += Math.min((now - then) / 1000, LONGEST_FRAME_SECONDS) * this.pace * this.speed;
      then = now;
      if (this.time >= this.end) return this.seek(this.end);
      this.onChange();
      this.frame = requestAnimationFrame(advance);
    };
    advance();
  }
}
