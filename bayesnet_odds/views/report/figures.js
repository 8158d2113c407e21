// Numbers and verdicts as views/formatting.py and views/wording.py write them; a test compares them.
// Everything is a log10, and NaN is undefined.
const data = JSON.parse(one("#data").textContent);
const parse = (value) => ({ inf: Infinity, "-inf": -Infinity })[value] ?? value ?? NaN;
const direction = (weight) => (weight > 1e-9) - (weight < -1e-9);
const leaning = (weight) => (Math.abs(weight) >= Math.log10(1.005) ? direction(weight) : 0);
const side = (weight) => ["against", "neutral", "for"][leaning(weight) + 1];
const isInfinite = (value) => Math.abs(value) === Infinity;

function number(log, extraDigits = 0) {
  if (log < -4 || log >= 5.9997) {
    const [digits, carry] = (10 ** (log - Math.floor(log))).toExponential(1 + extraDigits).split("e");
    const exponent = Math.floor(log) + Number(carry);
    return `${digits}e${exponent < 0 ? "" : "+"}${exponent}`;
  }
  const digits = 3 + extraDigits;
  const style = { minimumSignificantDigits: digits, maximumSignificantDigits: digits };
  return Number((10 ** log).toPrecision(12)).toLocaleString("en-US", style);
}

const sizeOf = (weight) => Number((10 ** Math.abs(weight)).toPrecision(12));
const reaches = (size, band) => (band.is_open ? size > band.bound : size >= band.bound);

function isInBand(text, weight) {
  const [printed, size] = [Number(text.replaceAll(",", "")), sizeOf(weight)];
  return data.guardedBands.every((band) => reaches(printed, band) === reaches(size, band));
}

function sizeText(weight) {
  let extraDigits = 0;
  while (extraDigits < 10 && !isInBand(number(Math.abs(weight), extraDigits), weight)) extraDigits++;
  return number(Math.abs(weight), extraDigits);
}

function factor(weight) {
  if (Number.isNaN(weight)) return "n/a";
  if (isInfinite(weight)) return weight > 0 ? "rules out H2" : "rules out H1";
  return direction(weight) ? (weight > 0 ? "×" : "÷") + sizeText(weight) : "×1";
}

function times(weight) {
  const text = sizeText(weight);
  if (text !== "1.00") return text;
  const excess = 10 ** Math.abs(weight) - 1;
  const shortest = (1 + excess).toFixed(-Math.floor(Math.log10(excess)));
  return isInBand(shortest, weight) ? shortest : `${sizeOf(weight)}`;
}

function chance(log) {
  if (Number.isNaN(log)) return "n/a";
  if (log === -Infinity || Math.abs(log) < 1e-13) return log < -1 ? "0" : "1";
  return log < 0 && number(log) === "1.00" ? ">0.999" : number(log);
}

function percent(logit) {
  if (Number.isNaN(logit)) return "n/a";
  if (isInfinite(logit)) return logit > 0 ? "100%" : "0%";
  const lesser = Number((100 / (1 + 10 ** Math.abs(logit))).toFixed(12));
  if (lesser < 0.01) return logit > 0 ? ">99.99%" : "<0.01%";
  const digits = lesser < 1 && Math.round(100 * lesser) % 10 ? 2 : 1;
  return `${(logit > 0 ? 100 - lesser : lesser).toFixed(digits)}%`;
}

function odds(log) {
  if (Number.isNaN(log)) return "n/a";
  if (isInfinite(log)) return log > 0 ? "1:0" : "0:1";
  const larger = number(Math.abs(log)).replace(/(\.\d*?)0+(?!\d)/, "$1").replace(/\.(?!\d)/, "");
  return log > 0 ? `${larger}:1` : `1:${larger}`;
}

function strength(weight) {
  return data.bands.findLast((band) => reaches(sizeOf(weight), band))?.words ?? "none";
}

function verdict(weight, count) {
  if (!count) return "There is no evidence to weigh, so the factor is 1.";
  if (!direction(weight)) {
    return `The evidence is equally probable under ${data.claims.join(" and ")}: it favours neither.`;
  }
  const [winner, loser] = weight > 0 ? data.claims : [...data.claims].reverse();
  if (isInfinite(weight)) {
    return `The evidence is impossible under ${loser} but not ${winner}: it rules out ${loser}.`;
  }
  const ratio = `${times(weight)} times more probable`;
  return `The evidence is ${ratio} under ${winner} than under ${loser}: ${strength(weight)}.`;
}

function movement({ prior, total, before, after, steps }) {
  if (Number.isNaN(prior + total) || !steps.length) return "";
  const chances = Number.isNaN(after) ? "" : `, and P(H1) from ${percent(before)} to ${percent(after)}`;
  return `The odds of H1 to H2 go from ${odds(prior)} to ${odds(prior + total)}${chances}.`;
}
