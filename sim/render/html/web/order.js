/* Settings and labels in order of value, as 100Gbps is before 1.6Tbps. The program has read their
 * units, and each run's `quantities` holds what it found. */

const COLLATOR = new Intl.Collator('en', { numeric: true });

/** Compares runs by one of their texts. A text that several units read, as 50B is a count and a
 * size, has the unit that reads the most of them; so has a bare number. Words come last.
 * @template {Pick<Entry, 'quantities'>} One
 * @param {One[]} runs @param {(run: One) => string | undefined} textOf
 * @returns {(a: One, b: One) => number} */
function byValue(runs, textOf) {
  const readings = new Map(runs.map(run => {
    const text = textOf(run) || '';
    return [text, { ...(run.quantities || {})[text] }];
  }));
  const units = [...groupBy([...readings.values()].flatMap(Object.keys), String)]
    .sort((a, b) => b[1].length - a[1].length).map(([unit]) => unit);
  /** @param {string} text @param {Shares} reading */
  const keyOf = (text, reading) => {
    if (text && Number.isFinite(Number(text))) return [0, Number(text)];
    const place = units.findIndex(unit => unit in reading);
    return place < 0 ? [Infinity, 0] : [place, reading[units[place]]];
  };
  const texts = [...readings].map(([text, reading]) => ({ text, key: keyOf(text, reading) }))
    .sort((a, b) => a.key[0] - b.key[0] || a.key[1] - b.key[1] || COLLATOR.compare(a.text, b.text));
  const places = new Map(texts.map(({ text }, place) => [text, place]));
  const placeOf = (/** @type {One} */ run) => Number(places.get(textOf(run) || ''));
  return (a, b) => placeOf(a) - placeOf(b);
}

/** @param {Entry[]} runs @param {string} path */
function sortedBySetting(runs, path) {
  return runs.slice().sort(byValue(runs, run => settingOf(run, path)));
}

/** A column of what users typed.
 * @template {Pick<Entry, 'quantities'>} One
 * @param {string} title @param {One[]} runs @param {(run: One) => string | undefined} value
 * @returns {Column<One>} */
function typedColumn(title, runs, value) {
  return { title, value, compare: byValue(runs, value) };
}
