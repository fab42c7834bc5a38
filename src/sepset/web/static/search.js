// Ranking by what was typed. Case, accents, underscores and the order of words do not matter.

export function folded(text) {
  const bare = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return bare.replace(/[\s_=:]+/g, " ").trim();
}

/** The items whose `terms` hold every word of the query, the closest first. */
export function search(items, query) {
  const words = folded(query).split(" ").filter(Boolean);
  return items
    .map((item) => [item, score(item.terms, words)])
    .filter(([, points]) => points > -Infinity)
    .sort((first, second) => second[1] - first[1])
    .map(([item]) => item);
}

function score(terms, words) {
  const whole = terms.includes(words.join(" ")) ? 4 : 0;
  return words.reduce((sum, word) => sum + Math.max(...terms.map((t) => match(t, word))), whole);
}

function match(term, word) {
  if (term === word) return 4;
  if (` ${term} `.includes(` ${word} `)) return 3;
  if (` ${term}`.includes(` ${word}`)) return 2;
  return term.includes(word) ? 1 : -Infinity;
}
