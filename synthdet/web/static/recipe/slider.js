// A slider for one number, or for a range. It reads and writes the text of its field, such as 0.1:0.3.
import { element } from "../shared/dom.js";

export function slider({ kind, title, min, max, step }, onInput) {
  const names = kind === "range" ? [`${title}, least`, `${title}, most`] : [`${title}, slider`];
  const thumbs = names.map((ariaLabel) => element("input", { type: "range", min, max, step, ariaLabel }));
  const track = element("div", { className: kind === "range" ? "slider pair" : "slider" }, ...thumbs);
  // The thumbs may cross, so either can be the lower.
  const ends = () => thumbs.map((thumb) => thumb.valueAsNumber).sort((a, b) => a - b);

  function paint() {
    const [to, from = 0] = ends().map((end) => (100 * (end - min)) / (max - min)).reverse();
    track.style.setProperty("--from", `${from}%`);
    track.style.setProperty("--to", `${to}%`);
  }

  track.oninput = () => {
    paint();
    onInput([...new Set(ends())].join(":"));
  };

  function show(text) {
    const numbers = text.split(":").map(parseFloat);
    const wanted = kind === "range" ? [numbers[0], numbers.at(-1)] : [numbers.at(-1)];
    if (String(wanted) !== String(ends())) {
      thumbs.forEach((thumb, number) => (thumb.value = Number.isNaN(wanted[number]) ? min : wanted[number]));
    }
    paint();
  }

  return { track, show };
}
