// One metric as a line, with its anomalies and non-finite values marked.

import { html, svg } from "./elements.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [400, 190, 52, 384, 22, 168];

const METRICS_OF = {
  kl_explosion: ["train/kl", "train/kl_reference"],
  loss_plateau: ["train/policy_loss"],
  reward_collapse: ["rollout/reward", "rollout/success"],
  zero_gradient: ["train/grad_norm", "train/kl"],
  entropy_collapse: ["train/entropy"],
  entropy_explosion: ["train/entropy"],
  tied_groups: ["train/tied_groups"],
};

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const isNumber = (point) => typeof point[1] === "number";

function label(value) {
  const size = Math.abs(value);
  return size && (size < 1e-3 || size >= 1e15) ? value.toExponential(1) : compact.format(value || 0);
}

function scale(values, from, to, smallestTick) {
  let [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  // Halves, since the span of a diverged run can overflow.
  if (high / 2 - low / 2 <= Math.abs(high) * 1e-9) {
    const margin = smallestTick || Math.abs(high) / 10 || 1;
    [low, high] = [low - margin, high + margin];
  }
  const half = high / 2 - low / 2;
  const power = 10 ** Math.floor(Math.log10(half / 2.5));
  const gap = Math.max(smallestTick, power * [1, 2, 5, 10].find((n) => n * power >= half / 2.5));
  const ticks = [0, 1, 2, 3, 4, 5].map((n) => (Math.ceil(low / gap) + n) * gap);
  return {
    at: (value) => from + ((value / 2 - low / 2) / half) * (to - from),
    ticks: ticks.filter((tick) => tick <= high),
  };
}

function marker(anomaly, index, x) {
  const leftward = x > (LEFT + RIGHT) / 2;
  const place = { x: x + (leftward ? -4 : 4), y: 14 + 12 * index };
  return svg("g", { class: `marker ${anomaly.severity}` },
    svg("title", {}, `step ${anomaly.step}: ${anomaly.message}`),
    svg("line", { x1: x, x2: x, y1: 4, y2: BOTTOM }),
    svg("text", { ...place, "text-anchor": leftward ? "end" : "start" }, anomaly.anomaly_type));
}

// `span` is the run's first and last step, so that all its charts line up.
export function chart(name, points, anomalies, span) {
  const finite = points.filter(isNumber);
  const broken = points.filter((point) => !isNumber(point));
  const x = scale(span, LEFT, RIGHT, 1);
  const y = scale(finite.map((point) => point[1]), BOTTOM, TOP, 0);
  const concerns = ({ anomaly_type: type, step }) => step >= span[0] && step <= span[1]
    && (type === "nan_inf" ? broken.length : METRICS_OF[type]?.includes(name));
  const reading = html("span", { class: "muted" });
  const read = (point) => {
    reading.textContent = `${isNumber(point) ? label(point[1]) : point[1]} at ${label(point[0])}`;
  };
  const follow = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const away = ([step]) => Math.abs(x.at(step) - ((event.clientX - box.left) * WIDTH) / box.width);
    read(points.reduce((best, point) => (away(point) < away(best) ? point : best)));
  };
  read(points.at(-1));
  const picture = svg("svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": name,
      pointermove: follow, pointerleave: () => read(points.at(-1)),
    },
    ...y.ticks.flatMap((tick) => [
      svg("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y.at(tick), y2: y.at(tick) }),
      svg("text", { x: LEFT - 6, y: y.at(tick) + 4, "text-anchor": "end" }, label(tick)),
    ]),
    ...x.ticks.map((tick) =>
      svg("text", { x: x.at(tick), y: HEIGHT - 5, "text-anchor": "middle" }, label(tick))),
    svg("polyline", { points: finite.map(([step, got]) => `${x.at(step)},${y.at(got)}`).join(" ") }),
    ...finite.slice(-1).map(([step, got]) => svg("circle", { cx: x.at(step), cy: y.at(got), r: 2.5 })),
    ...broken.map(([step]) => svg("circle", { class: "broken", cx: x.at(step), cy: TOP, r: 3.5 })),
    ...anomalies.filter(concerns).map((found, index) => marker(found, index, x.at(found.step))));
  return html("figure", { class: "card" }, html("figcaption", {}, name, reading), picture);
}
