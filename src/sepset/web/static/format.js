// Numbers and lists in words.

/** The server sends 0 and 1 only for what is so by logic, so nothing else may read as those. */
export function percent(probability) {
  if (probability === 0 || probability === 1) return `${100 * probability}%`;
  if (probability < 0.0001) return "<0.01%";
  if (probability > 0.9999) return ">99.99%";
  const extreme = probability < 0.01 || probability > 0.99;
  return `${(100 * probability).toFixed(extreme ? 2 : 1)}%`;
}

/** Three significant figures, or as many as asked for. */
export function number(value, digits = 3) {
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const rounded = Number(value.toPrecision(digits));
  return (Math.abs(rounded) < 1e9 ? String(rounded) : rounded.toExponential()).replace(/^-/, "−");
}

/** Four figures, or as many more as show a difference of this size to two. */
export function precisely(value, difference) {
  const needed = value && difference ? Math.log10(Math.abs(value / difference)) : 0;
  return number(value, Math.min(Math.max(4, Math.ceil(needed) + 2), 16));
}

/** An entry of a table, kept apart from 1 and from any other that it is compared with. */
export function entryValue(value, other = 1) {
  const gaps = [1, other].map((it) => Math.abs(it - value)).filter(Boolean);
  return precisely(value, Math.min(...gaps));
}

export function bits(value) {
  return value > 0 && value < 0.005 ? "<0.01" : value.toFixed(2);
}

/** A weight of evidence as the factor by which it multiplies or divides the odds. */
export function oddsFactor(weight) {
  const factor = 2 ** Math.abs(weight);
  const size = factor < 10 ? factor.toFixed(2) : powerOfTwo(Math.abs(weight), 3);
  return `${weight < 0 ? "÷" : "×"} ${size}`;
}

/** Short enough for a column. It may be too large for a float, and is still not infinite. */
export function powerOfTwo(bits, digits) {
  const power = 2 ** bits;
  if (power > 1e99) return ">1e99";
  return power < 1e5 ? number(power, digits) : power.toExponential(0).replace("+", "");
}

export function count(how, noun, plural = `${noun}s`) {
  return `${how} ${how === 1 ? noun : plural}`;
}

export function listed(words, conjunction = "and") {
  if (words.length < 2) return words.join("");
  return `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

/** The number that a person typed, or null. A comma is refused: 1,500 has two readings. */
export function parseNumber(text) {
  const plain = text.trim().replace("−", "-");
  const valid = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain) && Number.isFinite(+plain);
  return valid ? Number(plain) : null;
}
