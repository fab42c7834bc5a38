// Numbers and lists in words.

/** Never 0% or 100%: rounding and underflow give those to what is not certain. */
export function percent(probability) {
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

/** An entry of a table, with as many nines as keep it apart from 1. */
export function entryValue(probability) {
  const nines = probability < 1 ? Math.floor(-Math.log10(1 - probability)) : 0;
  return number(probability, Math.min(4 + nines, 16));
}

export function bits(value) {
  return value > 0 && value < 0.005 ? "<0.01" : value.toFixed(2);
}

/** A weight of evidence as the factor by which it multiplies or divides the odds. */
export function oddsFactor(weight) {
  const factor = 2 ** Math.abs(weight);
  const size = factor < 10 ? factor.toFixed(2) : number(factor);
  return `${weight < 0 ? "÷" : "×"} ${size}`;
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
