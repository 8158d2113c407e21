// Show the reader's case everywhere else: the conclusion, the ledger, the network and the file.
function showLedger(state, result) {
  const rows = state.order.map((step) => one(`#ledger [data-step="${step}"]`));
  arrange(one("#ledger tbody"), rows);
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
// It is measured on a copy, as the drawing itself may be hidden.
const measured = document.body.appendChild(one("#drawing svg")?.cloneNode(true) ?? shape("svg", {}));
const boxes = all("[data-part]", measured).map((group) => group.getBBox());
measured.remove();
const parts = all("#drawing [data-part]").map((group, i) => {
  return { group, box: boxes[i], drawn: [...group.childNodes], name: group.dataset.part };
});

function shape(tag, attributes, words = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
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
  const whom = leaning(weight) && !isInfinite(weight) ? ` favours H${weight > 0 ? 1 : 2}` : "";
  const strip = (from, width, fill) => shape("rect", { x: x + from, y: y + 7, width, height: 9, fill });
  const marks = [strip(-56, 112, theme.rule), bar(weight, result.scale, { x, y: y + 7, half: 56, height: 9 }), strip(-0.5, 1, theme.ink)];
  const figure = label(words, 14, theme.colours[leaning(weight)], 0);
  figure.append(shape("tspan", { "font-size": 10, "font-weight": "normal" }, whom));
  return [figure, ...(step === "rest" ? [] : marks)];
}

function weightOf(step, result) {
  if (step !== "rest") return result.byStep.get(Number(step))?.weight ?? NaN;
  return sum(result.steps.filter((found) => data.undrawn.includes(found.step)));
}

function showNetwork(state, result, isChanged) {
  for (const part of parts) part.group.replaceChildren(...(isChanged ? redrawn(part, result) : part.drawn));
  for (const node of all("#drawing .step")) {
    tint(node, weightOf(node.dataset.step, result));
    node.classList.toggle("off", state.off.includes(Number(node.dataset.step)) && !node.matches(".hypothesis"));
  }
}

function showConclusion(result, action) {
  tint(one("#conclusion"), result.total);
  write(one("#total"), spelled(factor(result.total)));
  write(one("#verdict"), verdict(result.total, result.steps.length));
  write(one("#strongest"), strongest(result.steps));
  write(one("#movement"), movement(result));
  if (action) write(one("#action"), action.words);
}

function showControls(state, result, isChanged) {
  one("#reset").setAttribute("aria-disabled", !isChanged);
  if (one("#order")) one("#order").value = `${state.order}`;
  if (!one("#prior")) return;
  one("#prior").value = result.prior;
  one("#prior").setAttribute("aria-valuetext", odds(result.prior));
  one("#prior-text").value = state.prior?.typed ?? odds(result.prior);
  one("#restore").setAttribute("aria-disabled", !state.prior);
}

function paragraph(words) {
  return Object.assign(document.createElement("p"), { className: "note", textContent: words });
}

const fileHead = data.file && one("#case").value.slice(0, -data.file.tail.length);

function show(state) {
  const [result, said] = [weigh(state), changes(state)];
  const [isChanged, action] = [said.length > 0, data.decision && decide(state, result)];
  document.body.classList.toggle("changed", isChanged);
  one("#changes").hidden = !isChanged;
  write(one("#changes"), [`Changed by a reader: ${spelled(factor(result.total))}.`, ...said].join(" "));
  showConclusion(result, action);
  showControls(state, result, isChanged);
  showWaterfall(state, result, action?.threshold);
  showLedger(state, result);
  showNetwork(state, result, isChanged);
  for (const box of all(".passing")) box.replaceChildren(...passingNotes(state, result).map(paragraph));
  if (data.file) {
    one("#case").value = fileHead + (isChanged ? fileTail(state) : data.file.tail);
    write(one("#copy"), "Copy the case");
  }
}
