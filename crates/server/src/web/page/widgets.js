// Numbers, charts and tables. Text only ever enters the page as text nodes.

/** @typedef {{show: (value: number) => string, base: number}} Unit */

/** @type {(steps: [number, string][], base: number) => Unit} */
const unit = (steps, base) => ({
  base,
  show(value) {
    if (!Number.isFinite(value)) return "–";
    if (value === 0) return "0";
    const [size, suffix] = steps.findLast(([size]) => value >= size) ?? steps[0];
    return `${Number((value / size).toPrecision(3))}${suffix}`;
  },
});

export const COUNT = unit([[1, ""], [1e3, "k"], [1e6, "M"], [1e9, "G"]], 1000);
export const BYTES = unit([" B", " KiB", " MiB", " GiB", " TiB"].map((suffix, power) => [1024 ** power, suffix]), 1024);
export const TIME = unit([[1e-6, " µs"], [1e-3, " ms"], [1, " s"], [60, " min"], [3600, " h"], [86400, " d"]], 1000);

/** @type {(tag: string, className?: string, ...children: (Node | string)[]) => HTMLElement} */
export function element(tag, className = "", ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => Element} */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * Leaves the section alone if nothing has changed, so that a selection in it lasts.
 * @type {(id: string, ...children: (Node | string)[]) => void}
 */
function fill(id, ...children) {
  const [section, content] = [document.getElementById(id), element("div", "", ...children)];
  const old = section.querySelector(":scope > div") ?? section.appendChild(element("div"));
  const selection = getSelection();
  const isBeingCopied = !selection.isCollapsed && old.contains(selection.anchorNode);
  if (!isBeingCopied && !old.isEqualNode(content)) old.replaceWith(content);
}

/**
 * A top for an axis, whose half is round too.
 * @type {(most: number, base: number) => number}
 */
function roundUp(most, base) {
  const power = base ** Math.floor(Math.log(most) / Math.log(base));
  const steps = base === 1024 ? [...Array(11).keys()].map((bits) => 2 ** bits) : [1, 2, 4, 6, 10, 20, 40, 60, 100, 200, 400, 600, 1000];
  return power * (steps.find((step) => step * power >= most) ?? base);
}

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [320, 140, 50, 6, 124];

/** @typedef {{name: string, values: number[], isLimit?: boolean}} Line */

/** @type {(id: string, unit: Unit, times: number[], lines: Line[]) => void} */
export function chart(id, unit, times, lines) {
  const end = times[times.length - 1];
  const span = Math.max(30, Math.ceil((end - times[0]) / 30) * 30);
  const top = roundUp(Math.max(0, ...lines.flatMap(({ values }) => values.filter(Number.isFinite))) || (unit === BYTES ? 1024 : 1), unit.base);
  const x = (/** @type {number} */ time) => (WIDTH - 2 - ((end - time) / span) * (WIDTH - 2 - LEFT)).toFixed(1);
  const y = (/** @type {number} */ value) => (BOTTOM - (value / top) * (BOTTOM - TOP)).toFixed(1);
  const grid = [0, top / 2, top].flatMap((value) => [
    shape("line", { x1: LEFT, x2: WIDTH, y1: y(value), y2: y(value) }),
    shape("text", { x: LEFT - 4, y: y(value), dy: 3, "text-anchor": "end" }, unit.show(value)),
  ]);
  const axis = [
    shape("text", { x: LEFT, y: HEIGHT - 3 }, `${TIME.show(span)} ago`),
    shape("text", { x: WIDTH, y: HEIGHT - 3, "text-anchor": "end" }, "now"),
  ];
  const style = (/** @type {number} */ at) => (lines[at].isLimit ? "limit" : `line-${at % 6}`);
  const paths = lines.map(({ values }, at) => {
    // A line breaks where a value is unknown, and "h0" makes a lone point a dot.
    const steps = values.map((value, at) =>
      Number.isFinite(value) ? `${Number.isFinite(values[at - 1]) ? "L" : "M"}${x(times[at])} ${y(value)}h0` : "",
    );
    return shape("path", { class: style(at), d: steps.join("") });
  });
  const legend = lines.map(({ name, values }, at) =>
    element("li", style(at), `${name} `, element("b", "", unit.show(values[values.length - 1]))),
  );
  const picture = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": "true" }, ...grid, ...axis, ...paths.reverse());
  fill(id, picture, element("ul", "", ...legend));
}

/** @type {(share: number) => HTMLElement} */
export function bar(share) {
  return Object.assign(element("progress"), { value: share });
}

/**
 * A column is its heading, the class of its cells, and how to make one from a row.
 * @type {<Row>(id: string, rows: Row[], ifEmpty: string, columns: [string, string, (row: Row) => Node | string][]) => void}
 */
export function table(id, rows, ifEmpty, columns) {
  if (rows.length === 0) return fill(id, element("p", "", ifEmpty));
  const heading = element("tr", "", ...columns.map(([name, kind]) => element("th", kind, name)));
  const body = rows.map((row) => element("tr", "", ...columns.map(([, kind, cell]) => element("td", kind, cell(row)))));
  fill(id, element("table", "", heading, ...body));
}
