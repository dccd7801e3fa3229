"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const OPEN_FINDINGS = 5;

// Strings become text nodes, so nothing in the data is ever parsed as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const tag = (word) => element("span", `tag ${word}`, word);
const place = (at) => at && element("code", "place", at);
const located = (side) => side && element("span", "", place(side.at), element("code", "", side.text));

function dependencyRow({ name, title, counts, onlyDoubled }) {
  const present = Object.entries(counts).filter(([, count]) => count);
  const bar = element("span", "bar");
  for (const [verdict, count] of present) bar.appendChild(element("i", verdict)).style.flexGrow = count;
  const words = present.map(([verdict, count]) => `${count} ${verdict}`).join(", ");
  const alone = onlyDoubled ? `; ${onlyDoubled} only met a double` : "";
  const row = element("button", "dependency", element("b", "", title), bar, element("span", "quiet", words + alone));
  row.value = name;
  row.onclick = () => {
    byId("dependency").value = byId("dependency").value === name ? "" : name;
    refresh();
  };
  return row;
}

function source(title, side) {
  if (!side) return element("div", "side", element("h3", "", title), element("p", "quiet", "No source to show."));
  const lines = side.lines.map(([number, text]) => {
    const line = element(number === side.line ? "mark" : "span", "", text);
    line.dataset.line = number;
    return line;
  });
  const heading = element("h3", "", `${title} `, place(side.at));
  return element("div", "side", heading, element("p", "", element("code", "", side.text)), element("pre", "", ...lines));
}

function facts(rows) {
  const given = Object.entries(rows).filter(([, value]) => value);
  return element("dl", "", ...given.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]));
}

function testList([first, ...others]) {
  if (!others.length) return first && element("code", "", first);
  const summary = element("summary", "", element("code", "", first), ` and ${others.length} more`);
  return element("details", "", summary, ...others.map((test) => element("div", "", element("code", "", test))));
}

function findingCard(finding, index) {
  const card = element(
    "details",
    "finding",
    element("summary", "", tag(finding.status), element("b", "", finding.rule), element("span", "", finding.message)),
    facts({ Used: located(finding.used), Hint: finding.hint, Reason: finding.reason }),
    (finding.double || finding.real) &&
      element("div", "sides", source("The double", finding.double), source("The real", finding.real)),
    facts({ Bound: located(finding.bound), Tests: testList(finding.tests) }),
  );
  card.open = index < OPEN_FINDINGS;
  return card;
}

function useRow(use) {
  const cells = [
    [tag(use.verdict)],
    [place(use.at)],
    [element("code", "", use.code), use.reason && element("p", "quiet", use.reason)],
    [element("code", "", use.real)],
    [use.metReal ? "the real too" : "only a double"],
  ];
  return element("tr", "", ...cells.map((children) => element("td", "", ...children)));
}

const allows = (filter, value) => ["", value].includes(byId(filter).value);

// Only a page of rows is in the document at a time, which keeps a report of any size quick.
function pagedList(id, items, pageSize, draw, words, accepts) {
  const [body, count, more] = [".items", ".count", ".more"].map((part) => byId(id).querySelector(part));
  const texts = items.map((item) => words(item).join(" ").toLowerCase());
  let matching = [];
  function extend() {
    const start = body.children.length;
    body.append(...matching.slice(start, start + pageSize).map((item, index) => draw(item, start + index)));
    more.hidden = body.children.length === matching.length;
    return body.children[start];
  }
  more.onclick = () => {
    const first = extend();
    first.tabIndex = -1;
    first.focus();
  };
  return () => {
    const terms = byId("search").value.toLowerCase().split(/\s+/);
    const isFound = (index) => terms.every((term) => texts[index].includes(term));
    matching = items.filter((item, index) => allows("dependency", item.dependency) && accepts(item) && isFound(index));
    count.textContent = matching.length === items.length ? items.length : `${matching.length} of ${items.length}`;
    body.replaceChildren();
    extend();
  };
}

const lists = [
  pagedList(
    "findings",
    data.findings,
    50,
    findingCard,
    (each) => [each.rule, each.message, each.used?.at, each.used?.text, each.double?.at, ...each.tests],
    (each) => allows("rule", each.rule) && allows("status", each.status),
  ),
  pagedList(
    "uses",
    data.uses,
    100,
    useRow,
    (each) => [each.at, each.code, each.real, each.reason],
    (each) => allows("verdict", each.verdict) && !(byId("alone").checked && each.metReal),
  ),
];

function refresh() {
  for (const row of byId("dependencies").children) row.ariaPressed = row.value === byId("dependency").value;
  for (const list of lists) list();
}

const choices = { dependency: [...data.uses, ...data.findings], rule: data.findings, status: data.findings, verdict: data.uses };
for (const [name, items] of Object.entries(choices)) {
  for (const value of [...new Set(items.map((item) => item[name]))].sort()) byId(name).add(new Option(value, value));
}
for (const [title, items] of Object.entries(data.lists)) {
  const list = element("ul", "", ...items.map((item) => element("li", "", item)));
  byId("lists").append(element("section", "", element("h2", "", title), list));
}
byId("totals").textContent = data.totals;
byId("dependencies").append(...data.dependencies.map(dependencyRow));
byId("filters").onsubmit = (event) => event.preventDefault();
// The event comes before the fields are cleared.
byId("filters").onreset = () => setTimeout(refresh);
document.oninput = refresh;
document.onkeydown = (event) => {
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
};
refresh();
