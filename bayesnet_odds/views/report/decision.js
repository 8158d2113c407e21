// The best action for the reader's case, as views/tables/decision.py words it; a test compares them.
// Each action has the range of posterior odds over which it is best.
const quoted = (actions, conjunction = "or") => listing(actions.map(({ name }) => `“${name}”`), conjunction, 4);
const bestAt = (actions, at) => actions.filter(({ low, high }) => low - noise <= at && at <= high + noise);

function decide(state, { prior, total }) {
  const { ranges, asWritten, threshold, count } = data.decision;
  const actions = (ranges.always ?? ranges[state.off])?.map(([name, ...ends]) => {
    return { name, low: parse(ends[0]), high: parse(ends[1]) };
  });
  if (!state.off.length && !state.prior) return { words: asWritten, threshold };
  const at = Number.isNaN(prior) && isInfinite(total) ? total : prior + total;
  if (!actions || (isInfinite(prior) && Number.isNaN(at))) {
    return { words: "The best action has not been worked out for these changes." };
  }
  const always = actions.filter(({ low, high }) => low === -Infinity && high === Infinity);
  const best = Number.isNaN(at) || !(data.isEitherOr || isInfinite(total)) ? always : bestAt(actions, at);
  if (!best.length) return { words: byOdds(actions, total) };
  const lead = `The best action is ${quoted(best)}`;
  if (!data.isEitherOr) return { words: `${lead}, if one of H1 and H2 is true.` };
  if (best.length > 1) return { words: `The actions ${quoted(best, "and")} tie for best.` };
  const edges = [best[0].low, best[0].high].filter((edge) => Number.isFinite(edge - at));
  const edge = edges.sort((a, b) => Math.abs(a - at) - Math.abs(b - at))[0];
  if (edge === undefined) {
    return { words: count > 1 ? `${lead}, and no further evidence for H1 or H2 would change that.` : `${lead}.` };
  }
  const rivals = quoted(bestAt(actions, edge).filter((action) => action !== best[0]));
  const beside = (shift) => listing(bestAt(actions, edge + shift).map(({ name }) => name), "or", 2);
  return {
    words: `${lead}; a further factor of ${times(edge - at)} towards ${edge > at ? "H1" : "H2"} would make it ${rivals}.`,
    threshold: [edge - prior, beside(-1e-6), beside(1e-6)],
  };
}

function byOdds(actions, total) {
  const byRange = new Map();
  for (const action of [...actions].sort((a, b) => a.low - b.low || a.high - b.high || 0)) {
    const [low, high] = [action.low, action.high].map((end) => odds(end - total));
    let range = `from ${low} to ${high}`;
    if (isInfinite(action.low)) range = `below ${high}`;
    if (isInfinite(action.high)) range = `above ${low}`;
    byRange.set(range, [...(byRange.get(range) ?? []), action]);
  }
  const parts = [...byRange].map(([range, some]) => `${quoted(some)} ${range}`);
  return `The best action depends on the prior odds of H1 to H2: ${listing(parts, "and", 4)}.`;
}
