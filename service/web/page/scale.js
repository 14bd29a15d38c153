// Lays time along a line. Work comes in short bursts between long silences, so each stretch between two
// moments gets a width by the logarithm of its length, and much less where nothing was going on.

const MINUTE = 60_000;
const SILENCE = 0.14;
const MARGIN = 1.5; // percent

// `spans` are [start, end] in milliseconds. Returns a function that gives a time's place, in percent.
export function timeScale(spans) {
  const moments = [...new Set(spans.flat())].sort((a, b) => a - b);
  const reach = [0];
  for (const [index, end] of moments.slice(1).entries()) {
    const start = moments[index];
    const isBusy = spans.some(([from, to]) => from <= start && end <= to);
    reach.push(reach[index] + (3 + Math.log2(1 + (end - start) / MINUTE)) * (isBusy ? 1 : SILENCE));
  }
  return (time) => {
    const after = moments.findIndex((moment) => moment > time);
    if (after === 0 || moments.length === 1) return MARGIN;
    if (after === -1) return 100 - MARGIN;
    const share = (time - moments[after - 1]) / (moments[after] - moments[after - 1]);
    const reached = reach[after - 1] + share * (reach[after] - reach[after - 1]);
    return MARGIN + ((100 - 2 * MARGIN) * reached) / reach.at(-1);
  };
}
