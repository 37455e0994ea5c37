/* What the pages of many runs share. */

/** @typedef {{title: string, value: (run: Entry) => number, format: (value: number) => string,
 *   moreIsBetter?: boolean, after?: (run: Entry) => string}} Metric */

/** @type {Metric[]} */
const METRICS = [
  { title: 'Step time', value: run => run.step_time_s, format: formatTime },
  {
    title: 'Tokens/s per GPU', value: run => run.tokens_per_s / run.plan.gpus, format: formatNumber,
    moreIsBetter: true,
  },
  { title: 'MFU', value: run => run.mfu, format: formatPercent, moreIsBetter: true },
  { title: 'Bubble', value: run => run.bubble.of_step, format: formatPercent },
  { title: 'Peak memory', value: run => run.memory.peak_gib, format: formatGib },
  {
    title: 'Reserved memory', value: run => reservedGib(run), format: formatGib,
    after: run => ` of ${formatNumber(run.memory.budget_gib)}`,
  },
];

/** In order of first appearance.
 * @template Item @param {Item[]} items @param {(item: Item) => string} keyOf */
function groupBy(items, keyOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item)) || [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}

/** Of at least one.
 * @template Item @param {Item[]} items @param {(item: Item) => number} value */
function leastBy(items, value) {
  return items.reduce((least, item) => value(item) < value(least) ? item : least);
}

/** @param {Entry} run */
function ran(run) {
  return !run.error;
}

/** @param {Entry} run */
function fits(run) {
  return ran(run) && run.memory.fits;
}

/** @param {Pick<Entry, 'settings'>} run @param {string} path */
function settingOf({ settings = {} }, path) {
  return settings[path];
}

/** The paths whose values differ between the runs.
 * @param {Pick<Entry, 'settings'>[]} runs */
function variedPaths(runs) {
  const paths = new Set(runs.flatMap(run => Object.keys(run.settings || {})));
  return [...paths].filter(path => runs.some(run => settingOf(run, path) !== settingOf(runs[0], path)));
}

/** @param {Entry} run @param {string[]} paths */
function formatSettings(run, paths) {
  return paths.filter(path => settingOf(run, path))
    .map(path => formatSetting(path, settingOf(run, path))).join(' · ');
}

/** The model and the settings that all the runs have. Faults are left to each run.
 * @param {Entry[]} runs @returns {Subject} */
function sharedSubject(runs) {
  const done = runs.filter(ran);
  const { resolved = {}, model } = done[0] || {};
  const isShared = (/** @type {[string, string]} */ [path, value]) =>
    !isFaultPath(path) && done.every(run => (run.resolved || {})[path] === value);
  const models = new Set(done.flatMap(jobsOf).map(job => modelName(job.model)));
  return {
    resolved: Object.fromEntries(Object.entries(resolved).filter(isShared)),
    model: models.size === 1 ? model : undefined,
  };
}

/** The GPUs and the parts of a plan that all the runs' jobs have, as a sentence if there are any.
 * @param {Entry[]} runs */
function sharedPlanSentences(runs) {
  const done = runs.filter(ran);
  const plans = done.flatMap(run => jobsOf(run).map(job =>
    [formatCount(job.plan.gpus, 'GPU'), ...formatJobPlan(run, job).split(' · ')]));
  const shared = (plans[0] || []).filter(part => plans.every(plan => plan.includes(part)));
  const whole = plans.length > done.length ? 'job' : 'run';
  return shared.length > 0 ? [`Common to every ${whole}: ${shared.join(' · ')}.`] : [];
}

/** @param {Entry} run */
function describeRun(run) {
  if (run.error) return [run.error];
  return [...METRICS.map(({ title, value, format }) => `${title}: ${format(value(run))}`),
    `${fits(run) ? 'Fits' : 'Does not fit'} in ${formatGib(run.memory.budget_gib)}`];
}

/** @param {Entry[]} runs @param {string[]} paths */
function settingColumns(runs, paths) {
  return paths.map(path => typedColumn(shortPath(path), runs, run => settingOf(run, path)));
}

/** How far each run is behind `best`, as the terminal says it.
 * @param {Entry} best @param {Metric} metric @returns {Column<Entry>} */
function slowerColumn(best, { value, moreIsBetter }) {
  return {
    title: moreIsBetter ? 'More GPU time per token' : 'Slower by', format: formatPercent,
    value: run => fits(run) ? (value(run) / value(best)) ** (moreIsBetter ? -1 : 1) - 1 : null,
  };
}

/** @param {Entry[]} runs @param {Column<Entry>[]} leading @param {Entry} [best] */
function runsTable(runs, leading, best) {
  const remarks = (/** @type {Entry} */ run) => run.error || [...run === best ? ['best'] : [],
    ...run.findings.filter(({ severity }) => severity !== 'note').map(({ code }) => code)].join(', ');
  // A recording has no tokens, FLOPs or memory.
  const known = METRICS.filter(({ value }) => runs.some(run => ran(run) && value(run) > 0));
  return table(runs, [
    ...leading,
    ...known.map(metric =>
      ({ ...metric, value: (/** @type {Entry} */ run) => ran(run) ? metric.value(run) : null })),
    { title: 'Remarks', value: remarks },
  ], run => run === best ? 'best' : fits(run) ? '' : 'faint');
}

/** @param {Entry[]} runs @param {(run: Entry) => string} nameOf */
function timeSplit(runs, nameOf) {
  return stackedBars(runs.map(run =>
    ({ name: nameOf(run), parts: run.time_s, note: formatTime(run.step_time_s) })), ACCOUNTS, formatTime);
}

/** A metric against memory, with a line through the runs that no other beats on both.
 * @param {Entry[]} runs @param {(run: Entry) => string} nameOf @param {Entry | undefined} best
 * @param {Metric} metric That by which `best` is best. */
function frontierChart(runs, nameOf, best, { title, value, format, moreIsBetter }) {
  const costOf = (/** @type {Entry} */ run) => moreIsBetter ? -value(run) : value(run);
  const byMemory = runs.filter(run => ran(run) && reservedGib(run) > 0).sort((a, b) =>
    reservedGib(a) - reservedGib(b) || costOf(a) - costOf(b));
  if (byMemory.length < 2) return null;
  const pointOf = (/** @type {Entry} */ run) =>
    ({ x: reservedGib(run), y: value(run), hint: [nameOf(run), ...describeRun(run)], hollow: !fits(run) });
  /** @type {Point[][]} */
  const [frontier, beaten, tooBig] = [[], [], []];
  let least = Infinity;
  for (const run of byMemory) {
    if (!fits(run)) tooBig.push(pointOf(run));
    else if (costOf(run) < least) frontier.push(pointOf(run));
    else if (run !== best) beaten.push(pointOf(run));
    if (fits(run)) least = Math.min(least, costOf(run));
  }
  return chart(`${title} against memory`, { title: 'reserved GiB', format: formatNumber },
    { title: title.replace(/^./, first => first.toLowerCase()), format, tight: true }, [
      { name: 'does not fit', colour: ACCOUNTS.ep.colour, points: tooBig },
      { name: 'beaten on both', colour: FAINT, points: beaten },
      { name: 'frontier', colour: seriesColour(0), points: frontier, line: true },
      { name: 'best', colour: seriesColour(2), points: best ? [{ ...pointOf(best), mark: 'best' }] : [] },
    ]);
}

/** A line for each group of runs, as the GPUs grow.
 * @template {Entry} One
 * @param {Map<string, One[]>} groups @param {(run: One) => number} value @returns {Series[]} */
function scalingSeries(groups, value) {
  return [...groups].map(([name, runs], index) => ({
    name, colour: seriesColour(index), line: true,
    points: runs.slice().sort((a, b) => a.plan.gpus - b.plan.gpus).map(run => ({
      x: run.plan.gpus, y: value(run), hollow: !fits(run),
      hint: [formatCount(run.plan.gpus, 'GPU'), name, formatPlan(run.plan), ...describeRun(run)],
    })),
  }));
}

/** @type {Axis} */
const GPUS_AXIS = { title: 'GPUs', format: formatNumber, log: 2 };
