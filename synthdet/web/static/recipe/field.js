// One key's field. The server describes it from the recipe's schema, so no key is named here.
import { element, showMessage } from "../shared/dom.js";
import { setKey } from "./draft.js";
import { slider } from "./slider.js";

const TYPING_PAUSE_MS = 600; // half a value is not worth an error

export function field(spec, isWide) {
  const { key, title, description, kind } = spec;
  const set = (text) => setKey(key, text.trim(), spec.rivals);
  const input = control(spec, set, isWide);
  input.id = `key-${key}`;
  input.setAttribute("aria-describedby", `problem-${key} help-${key}`);
  const range = ["number", "range"].includes(kind) ? slider(spec, (text) => set((input.value = text))) : null;
  const problem = element("p", { id: `problem-${key}`, className: "problem", hidden: true });
  const reset = element("button", { type: "button", className: "link reset", ariaLabel: `Reset ${title}` }, "Reset");
  reset.onclick = () => {
    input.focus();
    set("");
  };
  const row = element(
    "div",
    { className: isWide && kind === "text" ? "field wide" : "field" },
    element("div", { className: "title", title: key }, element("label", { htmlFor: input.id }, title), reset),
    input,
    range?.track,
    problem,
    description && element("p", { id: `help-${key}`, className: "help" }, description),
  );

  function show({ values, changed, autoValues = {} }, error) {
    const text = values[key];
    if (kind === "switch") input.checked = text === "true";
    else if (!input.dataset.isTyping) input.value = text;
    range?.show(text === "auto" ? (autoValues[key] ?? "") : text);
    row.classList.toggle("changed", changed.includes(key));
    input.ariaInvalid = String(Boolean(error));
    showMessage(problem, error);
  }

  return { row, input, show };
}

function control({ kind, choices }, set, isWide) {
  if (kind === "switch") {
    return element("input", { type: "checkbox", onchange: ({ target }) => set(String(target.checked)) });
  }
  if (kind === "choice") {
    const options = choices.map((choice) => new Option(choice));
    return element("select", { onchange: ({ target }) => set(target.value) }, ...options);
  }
  // A wide field grows, so that a long value such as the sizes of many classes is shown whole.
  return textInput(isWide && kind === "text" ? element("textarea", { rows: 1 }) : element("input"), set);
}

/** It takes what is typed after a pause, on Enter, or on leaving. Until then, nothing overwrites it. */
function textInput(input, set) {
  input.spellcheck = false;
  let timer;
  input.oninput = () => {
    input.dataset.isTyping = "yes";
    clearTimeout(timer);
    timer = setTimeout(() => set(input.value), TYPING_PAUSE_MS);
  };
  const finish = () => {
    if (!input.dataset.isTyping) return;
    delete input.dataset.isTyping;
    clearTimeout(timer);
    set(input.value);
  };
  input.onblur = finish;
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault(); // a value has one line
    finish();
  };
  return input;
}
