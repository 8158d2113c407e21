// Numbers as views/formatting.py writes them; a test compares them. An offline page cannot ask
// Python, and has too many subsets to carry their text. Sentences, thresholds and colours are data.
// Everything is a log10, and NaN is undefined.
const data = JSON.parse(one("#data").textContent);
const { theme, thresholds: { noise, negligible } } = data;
const parse = (value) => ({ inf: Infinity, "-inf": -Infinity })[value] ?? value ?? NaN;
const direction = (weight) => (weight > noise) - (weight < -noise);
const leaning = (weight) => (Math.abs(weight) >= negligible ? direction(weight) : 0);
const side = (weight) => theme.sides[leaning(weight)];
const isInfinite = (value) => Math.abs(value) === Infinity;

function number(log, extraDigits = 0) {
  if (log < -4 || log >= 5.9997) {
    const [digits, carry] = (10 ** (log - Math.floor(log))).toExponential(1 + extraDigits).split("e");
    const exponent = Math.floor(log) + Number(carry);
    return `${digits}e${exponent < 0 ? "" : "+"}${exponent}`;
  }
  const digits = 3 + extraDigits;
  const style = { minimumSignificantDigits: digits, maximumSignificantDigits: digits };
  return new Intl.NumberFormat("en-US", style).format((10 ** log).toPrecision(12));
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

function spelled(text) {
  return text.replace(/([\d.]+)e\+(\d+)/g, (whole, digits, exponent) => {
    const name = { 2: "million", 3: "billion", 4: "trillion" }[Math.floor(exponent / 3)];
    if (name) return `${Number(`${digits}e${exponent % 3}`)} ${name}`;
    if (exponent < 6) return Number(whole).toLocaleString("en-US", { maximumFractionDigits: 9 });
    return `${digits} × 10${[...exponent].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]).join("")}`;
  });
}

function times(weight) {
  const text = sizeText(weight);
  if (text !== "1.00") return spelled(text);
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

const strength = (weight) => data.bands.findLast((band) => reaches(sizeOf(weight), band))?.words ?? "none";
const sentence = (kind, fields) => data.sentences[kind].replace(/{(\w+)}/g, (_, name) => fields[name]);

function listing(words, conjunction, most = Infinity) {
  const shown = words.length > most + 1 ? [...words.slice(0, most), `${words.length - most} more`] : words;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} ${conjunction} ${shown.at(-1)}` : shown.join();
}

function verdict(weight, count) {
  const [winner, loser] = direction(weight) < 0 ? [...data.claims].reverse() : data.claims;
  if (!count || !direction(weight)) return sentence(count ? "equal" : "empty", { winner, loser });
  if (isInfinite(weight)) return sentence("excluded", { winner, loser });
  return sentence("favours", { winner, loser, times: times(weight), strength: strength(weight) });
}

function strongest(steps) {
  const largest = Math.max(...steps.map(({ weight }) => Math.abs(weight) || 0));
  if (steps.length < 2 || largest < negligible) return "";
  const { step, weight } = steps.find((found) => Math.abs(found.weight) >= largest - noise);
  const size = spelled(factor(weight));
  const words = isInfinite(weight) ? `it ${size}` : `${size}, which favours ${weight > 0 ? "H1" : "H2"}`;
  return sentence("strongest", { finding: data.words[step], factor: words });
}

function movement({ prior, total, before, after, steps }) {
  if (Number.isNaN(prior + total) || !steps.length) return "";
  const fields = { before: spelled(odds(prior)), after: spelled(odds(prior + total)), prior: percent(before), posterior: percent(after) };
  return sentence(Number.isNaN(after) ? "odds" : "belief", fields);
}
