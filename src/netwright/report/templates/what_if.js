// A form around the exported model. Names only ever become text nodes.
const [form, answer] = ["controls", "answer"].map((id) => document.getElementById(id));
const inputs = new Map(model.inputs.map((input) => [input.name, input]));
const row = new Map();
const FIRST_CONTROLS = 12;
const FIRST_CLASSES = 5;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// How a box shows a raw value, and reads it back.
const boxes = {
  number: { type: "number", shown: (x) => String(Number(x.toPrecision(12))), read: (box) => box.valueAsNumber },
  date: { type: "date", shown: (days) => new Date(days * 864e5).toISOString().slice(0, 10), read: (box) => box.valueAsNumber / 864e5 },
  time: { type: "time", shown: (days) => new Date(days * 864e5).toISOString().slice(11, 16), read: (box) => box.valueAsNumber / 864e5 },
};

function control({ name, label, start, whole }, number) {
  const [input, id] = [inputs.get(name), `input-${number}`];
  const heading = element("label", { htmlFor: id }, label);
  const set = (value) => {
    row.set(name, value);
    show();
  };
  if (input.levels) {
    const options = input.levels.map((level) => element("option", { selected: level === start }, level));
    const choices = element("select", { id, oninput: () => set(input.levels[choices.selectedIndex]) }, ...options);
    return element("div", { className: "control" }, heading, choices);
  }
  const kind = boxes[input.kind];
  const box = element("input", { id, type: kind.type, step: "any", value: kind.shown(start) });
  const slider = element("input", { type: "range", min: input.low, max: input.high, step: "any", value: start, ariaLabel: label });
  const decimals = whole ? 0 : 2 - Math.floor(Math.log10(input.high - input.low || 1));
  slider.oninput = () => {
    const rounded = input.kind === "number" && decimals <= 100 ? Number(slider.valueAsNumber.toFixed(Math.max(decimals, 0))) : slider.valueAsNumber;
    box.value = kind.shown(Math.min(Math.max(rounded, input.low), input.high));
    set(kind.read(box));
  };
  box.oninput = () => {
    if (box.value !== "") slider.value = kind.read(box);
    set(kind.read(box));
  };
  return element("div", { className: "control" }, heading, slider, box);
}

function result(results, name, text) {
  const output = element("output", { name }, text);
  output.dataset.value = results[name];
  return output;
}

function numberAnswer(results, { name, unit }) {
  const [value, lower, upper] = ["predicted", "lower", "upper"].map((word) => results[`${word}_${name}`]);
  // As many digits as the interval can tell apart.
  const digits = upper > lower ? Math.ceil(Math.log10(Math.abs(value) / (upper - lower))) + 2 : 5;
  const shown = (x) => Number(x.toPrecision(Math.min(Math.max(digits, 4), 15))).toLocaleString("en", { maximumSignificantDigits: 15 });
  return [
    element("p", { className: "aside" }, name),
    element("p", {}, result(results, `predicted_${name}`, shown(value)), ` ${unit}`),
    ...(lower === undefined ? [] : [element("p", {}, `90% interval: ${shown(lower)} to ${shown(upper)}`)]),
  ];
}

function classAnswer(results, { name }) {
  const likeliest = settings.classes.map((label) => [label, results[`probability_${label}`]]).sort((a, b) => b[1] - a[1]);
  const line = ([label, value]) =>
    element("p", { className: "class" }, element("span", {}, label), element("progress", { value }), element("span", {}, `${(100 * value).toFixed(1)}%`));
  return [
    element("p", { className: "aside" }, name),
    element("p", {}, result(results, `predicted_${name}`, String(results[`predicted_${name}`]))),
    ...likeliest.slice(0, FIRST_CLASSES).map(line),
  ];
}

function show() {
  const results = model.predict(row);
  const flag = element("p", { className: "flag" }, "These inputs are unlike the training rows, so this is a guess.");
  answer.replaceChildren(
    ...settings.targets.flatMap((target) => (settings.classes ? classAnswer : numberAnswer)(results, target)),
    ...(results.outside_training_range ? [flag] : []),
  );
}

function build() {
  for (const { name, start } of settings.controls) row.set(name, start);
  const controls = settings.controls.slice(0, settings.most_controls).map(control);
  const rest = controls.splice(FIRST_CONTROLS);
  const more = element("details", {}, element("summary", {}, `${rest.length} more`), ...rest);
  form.replaceChildren(...controls, ...(rest.length ? [more] : []), element("button", { type: "button", onclick: build }, "Back to the start"));
  show();
}

form.onsubmit = (event) => event.preventDefault();
build();
