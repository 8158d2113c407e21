// Show the case as the reader has changed it. The likelihoods are looked up, never computed.
const [low, high] = data.limits;

// The likelihoods of each prefix of some steps.
function prefixes(steps) {
  const rows = data.subsets ?? data.chains.find((chain) => `${chain.order}` === `${steps}`);
  const places = [0];
  for (const step of steps) places.push(places.at(-1) + (data.subsets ? 1 << step : 1));
  return places.map((i) => [rows.h1[i], rows.h2[i], rows.logit[i]].map(parse));
}

function weigh({ order, off, prior: moved }) {
  const on = order.filter((step) => !off.has(step));
  const rows = prefixes(on);
  const prior = moved ?? parse(data.odds);
  const logit = ([h1, h2, own]) => {
    if (moved === null && !data.isStated) return data.hasLogits ? own : NaN;
    return data.isEitherOr ? prior + h1 - h2 : NaN;
  };
  const steps = on.map((step, i) => {
    const [p1, p2] = [0, 1].map((h) => rows[i + 1][h] - rows[i][h]);
    const start = rows[i][0] - rows[i][1];
    return { step, number: i + 1, p1, p2, weight: p1 - p2, start, logit: logit(rows[i + 1]) };
  });
  const sizes = steps.map(({ weight }) => Math.abs(weight)).filter(Number.isFinite);
  const last = rows.at(-1);
  return {
    steps, prior, total: last[0] - last[1], before: logit(rows[0]), after: logit(last),
    byStep: new Map(steps.map((s) => [s.step, s])), scale: Math.max(Math.log10(2), ...sizes),
  };
}

function tint(element, weight) {
  element.classList.remove(...Object.values(theme.sides));
  element.classList.add(side(weight));
}

function write(element, words, weight) {
  (one("bdi", element) ?? element).textContent = words;
  if (weight !== undefined) tint(element, weight);
}

function place(mark, start, weight) {
  const share = (x) => Math.min(1, Math.max(0, (x - low) / (high - low)));
  const [a, b] = [share(start), share(start + weight)].sort((x, y) => x - y);
  mark.hidden = Number.isNaN(weight) || Number.isNaN(a + b);
  Object.assign(mark.style, { left: `${100 * a}%`, width: `${100 * (b - a)}%` });
  tint(mark, weight);
}

// Put rows in order, without moving the one that has the focus or is being dragged.
function arrange(rows) {
  const held = rows.findIndex((row) => row.matches(":focus-within, .dragged"));
  const pivot = Math.max(0, held);
  rows[pivot].before(...rows.slice(0, pivot));
  rows[pivot].after(...rows.slice(pivot + 1));
}

const sum = (steps) => {
  const known = steps.map(({ weight }) => weight).filter((weight) => !Number.isNaN(weight));
  return known.length ? known.reduce((a, b) => a + b) : NaN;
};

function showWaterfall(state, result) {
  const rows = state.order.map((step) => one(`#falls [data-step="${step}"]`));
  arrange(rows);
  const cutoff = state.unfolded ? -1 : parse(data.cutoff);
  const runs = [];
  state.order.forEach((step, i) => {
    const found = result.byStep.get(step);
    const isSmall = found && (Math.abs(found.weight) || 0) <= cutoff;
    rows[i].hidden = isSmall && runs.at(-1)?.isSmall;
    if (rows[i].hidden) runs.at(-1).steps.push(found);
    else runs.push({ row: rows[i], step, isSmall, steps: found ? [found] : [] });
  });
  for (const { row, step, steps } of runs) {
    const [weight, start, isJoined] = [sum(steps), steps[0]?.start ?? NaN, steps.length > 1];
    const alone = isJoined || !data.alone ? NaN : parse(data.alone[step]);
    const joined = `${steps.length} steps ${Number.isNaN(weight) ? "after the exclusion" : "together"}`;
    row.classList.toggle("joined", isJoined);
    row.classList.toggle("off", !steps.length);
    write(one("label", row), isJoined ? joined : data.words[step]);
    write(one(".number", row), steps[0]?.number ?? "–");
    write(one(".factor", row), steps.length ? factor(weight) : "off", weight);
    place(one(".link", row), start, Number.isNaN(weight) ? NaN : 0);
    place(one(".bar", row), start, weight);
    place(one(".ghost", row), start, leaning(alone - weight) ? alone : NaN);
    for (const box of all("input", row)) box.checked = steps.length > 0;
  }
  for (const mark of all("#after .dot, #after .link")) place(mark, result.total, 0);
  const hasPrior = Number.isFinite(result.prior);
  const ends = { before: [result.before, 0], after: [result.after, result.total] };
  for (const [name, [logit, weight]] of Object.entries(ends)) {
    const belief = Number.isNaN(logit) ? odds(result.prior + weight) : percent(logit);
    write(one(`#${name} .factor`), hasPrior ? belief : factor(weight));
    if (hasPrior) write(one(`#${name} .name`), `${Number.isNaN(logit) ? "Odds" : "P(H1)"} ${name}`);
  }
  for (const tick of all(".tick")) {
    const share = (tick.dataset.at - (hasPrior ? result.prior : 0) - low) / (high - low);
    tick.hidden = !(share > 0.02 && share < 0.98);
    tick.style.left = `${100 * share}%`;
  }
}

function showLedger(state, result) {
  const rows = state.order.map((step) => one(`#ledger [data-step="${step}"]`));
  arrange(rows);
  const priorRow = one("#ledger tbody tr:not([data-step])");
  if (priorRow) write(priorRow.cells[6], percent(result.before));
  state.order.forEach((step, i) => {
    const found = result.byStep.get(step);
    const [number, , p1, p2, weight, mark, belief] = rows[i].cells;
    const shown = (log) => (!found ? "" : data.ratios.includes(step) ? "n/a" : chance(log));
    rows[i].classList.toggle("off", !found);
    write(number, found?.number ?? "");
    write(p1, shown(found?.p1));
    write(p2, shown(found?.p2));
    write(weight, found ? factor(found.weight) : "off", found?.weight ?? 0);
    if (belief) write(belief, found ? percent(found.logit) : "");
    one("polygon", mark).replaceWith(bar(found?.weight, result.scale, { x: 70, y: 2, half: 60, height: 12 }));
  });
}

// Each part of the drawing that can change, with its box and what Graphviz drew in it.
const parts = all("[data-part]", pane).map((group) => {
  return { group, box: group.getBBox(), drawn: [...group.childNodes], name: group.dataset.part };
});

function shape(tag, attributes, words = "") {
  const element = document.createElementNS(drawing.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = words;
  return element;
}

// A weight as a bar from an axis at x, for the ledger and the network. An exclusion has a tip.
function bar(weight, scale, { x, y, half, height }) {
  const end = x + half * Math.max(-1, Math.min(1, weight / scale || 0));
  const tip = isInfinite(weight) ? `${end + 10 * Math.sign(weight)},${y + height / 2}` : "";
  const points = `${x},${y} ${end},${y} ${tip} ${end},${y + height} ${x},${y + height}`;
  return shape("polygon", { points, fill: theme.colours[leaning(weight)] });
}

function redrawn({ box, drawn, name }, result) {
  const [kind, step] = name.split("-");
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const label = (words, size, fill, dy) => {
    const font = { "font-size": size, "font-weight": "bold", "font-family": theme.font };
    return shape("text", { x, y: y + dy, fill, "text-anchor": "middle", ...font }, words);
  };
  const found = result.byStep.get(Number(step));
  if (kind === "number") return [drawn.find((n) => n.tagName === "path"), label(found?.number ?? "–", 10, theme.paper, 3.5)];
  if (kind === "belief") return [label(`P(H1) ${percent(result.before)} → ${percent(result.after)}`, 12, theme.paper, 4.5)];
  if (kind !== "weight") return drawn;
  const weight = weightOf(step, result);
  const words = found || step === "rest" ? factor(weight) : "off";
  const whom = leaning(weight) && !isInfinite(weight) ? ` for H${weight > 0 ? 1 : 2}` : "";
  const strip = (from, width, fill) => shape("rect", { x: x + from, y: y + 7, width, height: 9, fill });
  const marks = [strip(-56, 112, theme.rule), bar(weight, result.scale, { x, y: y + 7, half: 56, height: 9 }), strip(-0.5, 1, theme.ink)];
  return [label(words + whom, 14, theme.colours[leaning(weight)], 0), ...(step === "rest" ? [] : marks)];
}

function weightOf(step, result) {
  if (step !== "rest") return result.byStep.get(Number(step))?.weight ?? NaN;
  return sum(result.steps.filter((found) => data.undrawn.includes(found.step)));
}

function showNetwork(state, result, isChanged) {
  for (const part of parts) part.group.replaceChildren(...(isChanged ? redrawn(part, result) : part.drawn));
  for (const node of all(".step", pane)) {
    tint(node, weightOf(node.dataset.step, result));
    node.classList.toggle("off", state.off.has(Number(node.dataset.step)) && !node.matches(".hypothesis"));
  }
}

function show(state) {
  const result = weigh(state);
  const isChanged = state.off.size > 0 || state.prior !== null || state.order.some((s, i) => s !== i);
  document.body.classList.toggle("changed", isChanged);
  tint(one("#conclusion"), result.total);
  write(one("#total"), factor(result.total));
  write(one("#verdict"), verdict(result.total, result.steps.length));
  write(one("#movement"), movement(result));
  if (one("#prior")) {
    one("#prior").value = result.prior;
    one("#prior").setAttribute("aria-valuetext", odds(result.prior));
    write(one("#prior-odds"), odds(result.prior));
  }
  if (one("#order")) one("#order").value = `${state.order}`;
  showWaterfall(state, result);
  showLedger(state, result);
  showNetwork(state, result, isChanged);
}
