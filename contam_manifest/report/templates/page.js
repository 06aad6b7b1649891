"use strict";
// The searchable view of prompts and replies, packed by transcript.py. Text enters the page only as text nodes.

const PAGE = 20;
const FILTERS = ["arm", "stage", "standing"]; // In the order of an item's first fields.
const CHIPS = { unusable: "warn", "other answer": "other" };
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  for (const child of children.flat()) node.append(child);
  return node;
}

async function unpack(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function browse({ lines, items }) {
  // A part is its label, then the lines of its text.
  const linesOf = (parts) => parts.flatMap((part) => part.slice(1));
  const uses = new Uint32Array(lines.length);
  for (const item of items) for (const part of item[6][0] ?? []) for (const line of part) uses[line]++;
  let pattern = null;
  let matching = null;
  let found = items;
  let start = 0;

  const marked = (text) => (pattern ? text.split(pattern) : [text]).map((s, i) => (i % 2 ? element("mark", "", s) : s));

  function matches([, , , unit, expected, answer, exchanges]) {
    const inPart = (part) => part.some((line, i) => i > 0 && matching[line]);
    return matching[unit] || matching[expected] || matching[answer] || exchanges.some((parts) => parts.some(inPart));
  }

  // The line that matches the search or, failing that, the prompt's line that fewest other items share.
  function telling(exchanges) {
    const hit = pattern ? linesOf(exchanges.flat()).find((line) => matching[line]) : undefined;
    if (hit !== undefined) {
      const from = Math.max(0, lines[hit].search(pattern) - 30);
      return (from ? "…" : "") + lines[hit].slice(from, from + 300);
    }
    const prompt = linesOf((exchanges[0] ?? []).slice(0, -1));
    const long = prompt.filter((line) => lines[line].length > 12);
    const rarest = (long.length ? long : prompt).reduce((a, b) => (uses[b] < uses[a] ? b : a), long[0] ?? prompt[0]);
    return (lines[rarest] ?? "").slice(0, 300);
  }

  function exchange(parts) {
    const shown = parts.flatMap(([label, ...text]) => [
      element("p", "eyebrow", lines[label]),
      element("pre", "", marked(text.map((line) => lines[line]).join("\n"))),
    ]);
    return element("div", "exchange", shown);
  }

  function row(item) {
    const [arm, stage, standing, unit, expected, answer] = item.slice(0, 6).map((line) => lines[line]);
    const summary = element("summary", "", [
      element("span", "", marked(telling(item[6]))),
      element("span", "muted", `${arm} · ${stage} · item ${unit}`),
      element("span", `chip ${CHIPS[standing] ?? ""}`, standing),
    ]);
    const details = element("details", "item", summary);
    const fact = (label, text) => element("p", "", element("b", "", label), marked(text));
    const fill = () => element("div", "", fact("Expected: ", expected), fact("Read as: ", answer), item[6].map(exchange));
    details.addEventListener("toggle", () => details.append(fill()), { once: true });
    return details;
  }

  function show(from) {
    start = from;
    const end = Math.min(start + PAGE, found.length);
    byId("items").replaceChildren(...found.slice(start, end).map(row));
    const [first, last, total] = [start + 1, end, found.length].map((n) => n.toLocaleString("en"));
    byId("count").textContent = found.length ? `${first} to ${last} of ${total}` : "Nothing matches.";
    byId("previous").disabled = start === 0;
    byId("next").disabled = end === found.length;
  }

  function filter() {
    const query = byId("search").value.trim();
    pattern = query ? new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i") : null;
    matching = pattern && lines.map((line) => pattern.test(line));
    const wanted = FILTERS.map((id) => (byId(id).value === "" ? null : Number(byId(id).value)));
    found = items.filter((item) => wanted.every((line, i) => line === null || line === item[i]) && (!pattern || matches(item)));
    show(0);
  }

  FILTERS.forEach((id, field) => {
    for (const line of new Set(items.map((item) => item[field]))) byId(id).add(new Option(lines[line], line));
  });
  for (const id of ["search", ...FILTERS]) byId(id).addEventListener("input", filter);
  byId("previous").addEventListener("click", () => show(start - PAGE));
  byId("next").addEventListener("click", () => show(start + PAGE));
  filter();
}

if (byId("items")) {
  unpack(byId("transcript").textContent).then(browse, (error) => {
    byId("count").textContent = `This browser could not unpack the replies: ${error.message}`;
  });
}

// Paper cannot be clicked.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open], .screen, .item)");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
