// Show the reader's case on the waterfall.
const falls = one("#falls");
const rowOf = (step) => one(`#falls [data-step="${step}"]`);
const share = (weight) => (weight - data.limits[0]) / (data.limits[1] - data.limits[0]);

function tint(element, weight) {
  element.classList.remove(...Object.values(theme.sides));
  element.classList.add(side(weight));
}

function write(element, words, weight) {
  (one("bdi", element) ?? element).textContent = words;
  if (weight !== undefined) tint(element, weight);
}

function place(mark, start, weight) {
  const [a, b] = [start, start + weight].map((x) => Math.min(1, Math.max(0, share(x)))).sort((x, y) => x - y);
  mark.hidden = Number.isNaN(weight) || Number.isNaN(a + b);
  Object.assign(mark.style, { left: `${100 * a}%`, width: `${100 * (b - a)}%` });
  tint(mark, weight);
}

// Put rows in order, without moving the one that has the focus or is being dragged.
function arrange(parent, rows) {
  const pivot = Math.max(0, rows.findIndex((row) => row.matches(":focus-within, .dragged")));
  if (!rows[pivot].isConnected) parent.prepend(rows[pivot]);
  rows[pivot].before(...rows.slice(0, pivot));
  rows[pivot].after(...rows.slice(pivot + 1));
}

// Neighbouring small steps share a fold. That depends on the order alone, so no tick box refolds.
const foldPattern = one(".fold", falls);
let folds = { order: null, runs: [] };

function runsOf(order) {
  if (`${order}` === folds.order) return folds.runs;
  const runs = [];
  for (const { step, weight } of weigh({ ...AS_WRITTEN, order }).steps) {
    const isSmall = (Math.abs(weight) || 0) <= parse(data.cutoff);
    if (isSmall && runs.at(-1)?.isSmall) runs.at(-1).steps.push(step);
    else runs.push({ isSmall, steps: [step] });
  }
  for (const fold of all(".fold", falls)) fold.remove();
  for (const run of runs) run.fold = run.steps.length > 1 ? foldPattern.cloneNode(true) : null;
  folds = { order: `${order}`, runs };
  return runs;
}

function showBar(row, steps, wordsIfNone) {
  const [weight, start] = [sum(steps), steps[0]?.start ?? NaN];
  write(one(".factor", row), steps.length ? factor(weight) : wordsIfNone, weight);
  place(one(".link", row), start, Number.isNaN(weight) ? NaN : 0);
  place(one(".bar", row), start, weight);
}

function showFold({ fold, steps }, isOpen, result) {
  const on = steps.flatMap((step) => result.byStep.get(step) ?? []);
  const kind = on.length && Number.isNaN(sum(on)) ? "after the exclusion" : "together";
  const off = on.length < steps.length ? `, ${steps.length - on.length} off` : "";
  write(fold, isOpen ? `${steps.length} small steps` : `${steps.length} steps ${kind}${off}`);
  showBar(fold, isOpen ? [] : on, "");
}

// The marks that Python drew for the intervals, as against those that it left out.
const whiskers = new Set(all(".whisker:not([hidden])"));

function showStep(step, state, result) {
  const [row, found] = [rowOf(step), result.byStep.get(step)];
  const alone = parse(data.alone?.[step]);
  row.classList.toggle("off", !found);
  write(one(".number", row), found?.number ?? "–");
  showBar(row, found ? [found] : [], "off");
  const hasGhost = leaning(alone - found?.weight) && Number.isFinite(found.start);
  place(one(".ghost", row), found?.start, hasGhost ? alone : NaN);
  one(".whisker", row).hidden = !(found?.isAsWritten && whiskers.has(one(".whisker", row)));
  for (const box of all("input", row)) {
    box.checked = Boolean(found);
    box.setAttribute("aria-disabled", Boolean(found) && !prefixes(stepsOn({ ...state, off: [...state.off, step] })));
  }
}

function showEnds(state, result) {
  for (const mark of all("#after .dot, #after .link")) place(mark, result.total, 0);
  one("#after .whisker").hidden = state.off.length > 0 || !whiskers.has(one("#after .whisker"));
  const hasPrior = Number.isFinite(result.prior);
  const ends = { before: [result.before, 0], after: [result.after, result.total] };
  for (const [name, [logit, weight]] of Object.entries(ends)) {
    const belief = Number.isNaN(logit) ? odds(result.prior + weight) : percent(logit);
    write(one(`#${name} .factor`), hasPrior ? belief : factor(weight));
    if (hasPrior) write(one(`#${name} .name`), `${Number.isNaN(result.before) ? "Odds" : "P(H1)"} ${name}`);
  }
  for (const tick of all(".tick")) {
    const at = share(tick.dataset.at - (hasPrior ? result.prior : 0));
    tick.hidden = !(at > 0.02 && at < 0.98);
    tick.style.left = `${100 * at}%`;
  }
}

function showThreshold(mark, [weight, ...names] = []) {
  mark.hidden = !(share(weight) > 0 && share(weight) < 1);
  mark.style.setProperty("--at", `${100 * share(weight)}%`);
  all("bdi", mark).forEach((label, i) => write(label, names[i]));
}

// The caption speaks of the marks that are there, and of any that a change took away.
function showCaption() {
  const isShown = ([kind]) => kind === "bar" || one(`.row:not([hidden]) .${kind}:not([hidden])`);
  const lines = data.captions.filter(isShown).map(([, words]) => words);
  if ([...whiskers].some((mark) => mark.hidden)) {
    lines.push("Intervals were worked out for the author's case, so a factor that rests on other findings has none.");
  }
  write(one("#caption"), lines.join(" "));
}

function showWaterfall(state, result, threshold) {
  const runs = runsOf(state.order);
  arrange(falls, runs.flatMap(({ fold, steps }) => [...(fold ? [fold] : []), ...steps.map(rowOf)]));
  for (const run of runs) {
    const isOpen = run.fold !== null && one("button", run.fold).getAttribute("aria-expanded") === "true";
    if (run.fold) showFold(run, isOpen, result);
    for (const step of run.steps) {
      rowOf(step).hidden = run.fold !== null && !isOpen;
      rowOf(step).classList.toggle("inside", isOpen);
      showStep(step, state, result);
    }
  }
  showEnds(state, result);
  for (const mark of all(".threshold")) showThreshold(mark, threshold ?? []);
  showCaption();
}
