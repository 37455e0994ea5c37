/* One result over two settings. Where more were varied, a cell shows the best of its runs. */

const MOST_HEATMAP_VALUES = 64;

/** Runs that fit come before those that do not.
 * @param {Entry[]} runs @param {Metric} metric */
function bestBy(runs, metric) {
  const pool = [runs.filter(fits), runs.filter(ran)].find(some => some.length > 0);
  return pool ? leastBy(pool, run => metric.value(run) * (metric.moreIsBetter ? -1 : 1)) : runs[0];
}

/** @param {Entry[]} runs @param {string[]} paths @param {string} down @param {string} across
 * @param {Metric} metric */
function heatmapTable(runs, paths, down, across, metric) {
  const best = bestBy(runs, metric);
  const valuesOf = (/** @type {string} */ path) =>
    [...new Set(sortedBySetting(runs, path).map(run => settingOf(run, path)))]
      .filter((value, index) => index < MOST_HEATMAP_VALUES || value === settingOf(best, path));
  const keyOf = (/** @type {string[]} */ ...values) => JSON.stringify(values);
  const cells = new Map([...groupBy(runs, run => keyOf(settingOf(run, down), settingOf(run, across)))]
    .map(([key, own]) => [key, bestBy(own, metric)]));
  const worst = bestBy([...cells.values()], { ...metric, moreIsBetter: !metric.moreIsBetter });
  const cellOf = (/** @type {Entry | undefined} */ run) => {
    if (!run) return element('td', '');
    const text = !ran(run) ? 'refused' : metric.format(metric.value(run)) + (fits(run) ? '' : ' †');
    const cell = element('td', run === best && fits(run) ? 'best' : '', text);
    if (fits(run)) {
      const span = metric.value(best) - metric.value(worst);
      styled(cell, shade(span ? (metric.value(run) - metric.value(worst)) / span : 0.5));
    }
    return withHint(cell, () => [formatSettings(run, paths), ...describeRun(run)]);
  };
  const tops = valuesOf(across);
  const title = Object.assign(element('th', 'axis', shortPath(across)), { colSpan: tops.length });
  return element('table', 'heatmap',
    element('tr', '', element('th', ''), title),
    element('tr', '', element('th', 'axis', shortPath(down)), ...tops.map(top => element('th', '', top))),
    ...valuesOf(down).map(value => element('tr', '', element('th', '', value),
      ...tops.map(top => cellOf(cells.get(keyOf(value, top)))))));
}

/** @param {Entry[]} runs @param {string[]} paths At least one. @param {number} metric At first. */
function heatmap(runs, paths, metric) {
  const chosen = { down: paths.length > 1 ? 0 : -1, across: paths.length > 1 ? 1 : 0, metric };
  const [controls, holder] = [element('div', 'controls'), element('div', 'scroll')];
  const draw = () => holder.replaceChildren(heatmapTable(runs, paths, paths[chosen.down] || '',
    paths[chosen.across], METRICS[chosen.metric]));
  /** Choosing the other axis's setting swaps the two.
   * @param {'down' | 'across'} axis @param {number} index */
  const choose = (axis, index) => {
    const other = axis === 'down' ? 'across' : 'down';
    if (chosen[other] === index) chosen[other] = chosen[axis];
    chosen[axis] = index;
    const [, rows, tops] = controls.querySelectorAll('select');
    [rows.selectedIndex, tops.selectedIndex] = [chosen.down, chosen.across];
    draw();
  };
  controls.append(menu('Show', METRICS.map(({ title }) => title), metric, index => {
    chosen.metric = index;
    draw();
  }));
  if (paths.length > 1) {
    controls.append(menu('Rows', paths, chosen.down, index => choose('down', index)),
      menu('Columns', paths, chosen.across, index => choose('across', index)),
      button('Swap axes', () => choose('down', chosen.across)));
  }
  draw();
  return figure('', controls, holder);
}
