// The case as the reader has changed it. Its likelihoods are looked up, never computed.
// A state has the `order` of all the steps, those that are `off`, and any `prior` of the reader's.
const written = data.words.map((_, step) => step);
const AS_WRITTEN = { order: written, off: [], prior: null };
const isReordered = ({ order }) => `${order}` !== `${written}`;
const stepsOn = ({ order, off }) => order.filter((step) => !off.includes(step));

// The likelihoods of each prefix of some steps, if the page has them.
function prefixes(steps) {
  const rows = data.subsets ?? data.chains.find((chain) => `${chain.order}` === `${steps}`);
  const places = [0];
  for (const step of steps) places.push(places.at(-1) + (data.subsets ? 1 << step : 1));
  return rows && places.map((i) => [rows.h1[i], rows.h2[i], rows.logit?.[i]].map(parse));
}

function weigh(state) {
  const on = stepsOn(state);
  const rows = prefixes(on);
  const prior = state.prior?.log ?? parse(data.odds);
  const logit = ([h1, h2, own]) => {
    if (data.isEitherOr) return prior + h1 - h2;
    return data.hasLogits && !state.prior ? own : NaN;
  };
  const steps = on.map((step, i) => {
    const [p1, p2] = [0, 1].map((h) => rows[i + 1][h] - rows[i][h]);
    const start = rows[i][0] - rows[i][1];
    // What was worked out for a step at its written place holds while the same steps go before it.
    const isAsWritten = i === step && on.slice(0, i).every((earlier) => earlier < step);
    return { step, number: i + 1, p1, p2, weight: p1 - p2, start, isAsWritten, logit: logit(rows[i + 1]) };
  });
  const sizes = steps.map(({ weight }) => Math.abs(weight)).filter(Number.isFinite);
  const last = rows.at(-1);
  return {
    steps, prior, total: last[0] - last[1], before: logit(rows[0]), after: logit(last),
    byStep: new Map(steps.map((s) => [s.step, s])), scale: Math.max(Math.log10(2), ...sizes),
  };
}

function sum(steps) {
  const known = steps.map(({ weight }) => weight).filter((weight) => !Number.isNaN(weight));
  return known.length ? known.reduce((a, b) => a + b) : NaN;
}

// The notes that depend on what the reader has done. All others always hold, and stay.
function passingNotes(state, result) {
  const notes = [];
  const excluding = result.steps.find(({ weight }) => isInfinite(weight));
  if (excluding) {
    const fields = { step: data.names[excluding.step], loser: excluding.weight < 0 ? "H1" : "H2" };
    notes.push(sentence(excluding === result.steps.at(-1) ? "excludes_last" : "excludes", fields));
  }
  const isLost = !Number.isNaN(result.before) && Number.isNaN(result.after);
  if (isLost || (isInfinite(result.prior) && result.total === -result.prior)) notes.push(sentence("no_posterior"));
  return state.prior ? [...notes, ...data.notesOnStatedPrior] : notes;
}

function changes(state) {
  const said = [];
  if (state.off.length) {
    said.push(`Switched off: ${listing(state.off.map((step) => `“${data.words[step]}”`), "and")}.`);
  }
  if (state.prior) said.push(`Prior odds: ${odds(state.prior.log)}, in place of ${odds(parse(data.odds))}.`);
  if (isReordered(state)) said.push("The order of the findings is new.");
  return said;
}

// The end of the case's file, which is all that a reader can change.
function fileTail(state) {
  const { opening, prior, steps } = data.file;
  const under = (key) => {
    const lines = stepsOn(state).map((step) => steps[step][key]).join("");
    return lines && `${key}:\n${lines}`;
  };
  return opening + (state.prior ? `prior_odds: "${state.prior.text}"\n` : prior) + under("evidence") + under("groups");
}

// Read "10%" or "1:9", with the text that a file would have for it. NaN is no prior.
function typedPrior(typed) {
  const bare = typed.replace(/\s/g, "");
  const read = (text) => Number(/^[1-9]\d{0,2}(,\d{3})+$/.test(text) ? text.replaceAll(",", "") : text || NaN);
  let sides = bare.split(":").map(read);
  if (bare.endsWith("%")) {
    const share = data.isEitherOr ? read(bare.slice(0, -1)) : NaN;
    sides = [share, Number((100 - share).toFixed(12))];
  }
  return { log: sides.length === 2 ? Math.log10(sides[0]) - Math.log10(sides[1]) : NaN, text: sides.join(":") };
}
