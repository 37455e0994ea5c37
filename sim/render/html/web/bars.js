/* Horizontal stacked bars on one scale. */

/** @typedef {{name: string, parts: Shares, note?: string}} Bar */

const LEAST_SHARE_SAID = 0.005;

/** @param {number[]} values */
function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** The three cells of a row.
 * @param {string} name @param {Child[]} pieces @param {string} note */
function barRow(name, pieces, note) {
  return [element('div', 'name', name), element('div', 'bar', ...pieces), element('div', 'note', note)];
}

/** The figures of the parts are under each bar in print, and on a screen when asked for.
 * @param {Bar[]} bars @param {Record<string, Look>} looks The parts to draw, in order.
 * @param {(value: number) => string} format @param {number} [limit] Marked with a line. */
function stackedBars(bars, looks, format, limit = 0) {
  const keys = Object.keys(looks).filter(key => bars.some(bar => bar.parts[key] > 1e-9));
  const totals = bars.map(bar => sum(keys.map(key => bar.parts[key] || 0)));
  const scale = 100 / (Math.max(limit, ...totals) || 1);
  const cells = bars.flatMap(({ name, parts, note }, index) => {
    const pieces = keys.filter(key => parts[key] > 0).map(key => withHint(
      styled(element('span', ''),
        { width: `${parts[key] * scale}%`, background: looks[key].colour }),
      () => [`${name}: ${looks[key].name}`,
        `${format(parts[key])}, ${formatPercent(parts[key] / totals[index])}`]));
    const line = limit > 0 && styled(element('i', 'limit'), { left: `${limit * scale}%` });
    const figures = keys.filter(key => parts[key] >= LEAST_SHARE_SAID * totals[index])
      .map(key => `${looks[key].name} ${format(parts[key])}`.replace(/ /g, '\u00a0'));
    return [...barRow(name, [...pieces, line], note || format(totals[index])),
      keys.length > 1 && element('p', 'parts', figures.join(' · '))];
  });
  const grid = element('div', 'bars', ...cells);
  if (keys.length < 2) return grid;
  const key = legend(keys.map(name => looks[name]));
  const toggle = button('Show figures', () => {
    toggle.textContent = grid.classList.toggle('figured') ? 'Hide figures' : 'Show figures';
  });
  key.append(toggle);
  return element('div', '', grid, key);
}

/** Bars of one part each, whose colours need no legend.
 * @param {(Look & {value: number, note: string})[]} bars */
function plainBars(bars) {
  const scale = 100 / (Math.max(...bars.map(bar => Math.abs(bar.value))) || 1);
  return element('div', 'bars', ...bars.flatMap(({ name, colour, value, note }) => {
    const piece = styled(element('span', ''),
      { width: `${Math.abs(value) * scale}%`, background: colour });
    return barRow(name, [withHint(piece, () => [name, note])], note);
  }));
}
