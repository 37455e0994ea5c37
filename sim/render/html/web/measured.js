/* What a real run's traces and logs show, beside its prediction. */

/** For each rank that any cause names, their codes.
 * @param {Cause[]} causes */
function namedRanks(causes) {
  const namings = causes.flatMap(({ code, ranks }) => ranks.map(rank => ({ code, rank })));
  return new Map([...groupBy(namings, ({ rank }) => `${rank}`).values()].map(own =>
    [own[0].rank, [...new Set(own.map(({ code }) => code))].join(', ')]));
}

/** @param {Page<Diagnosis>} page @returns {Panel | undefined} */
function measuredPanel({ measured: timeline, results: { traced, causes } }) {
  return timeline && traced && {
    timeline, job: 0, step: traced.step_s, stages: false, looks: MEASURED_ACCOUNTS,
    marks: namedRanks(causes),
    title: `Measured: ${formatTime(traced.step_s)}, ` +
      (traced.number === undefined ? 'all of the traces' : `in ProfilerStep#${traced.number}`),
  };
}

/** @param {Page<Diagnosis>} page */
function stepTimelines(page) {
  const { predicted, traced, ranks, causes } = page.results;
  const above = measuredPanel(page);
  const below = page.timeline && predicted && {
    ...simulatedPanel(page.timeline, predicted, 0),
    title: `Predicted: ${formatTime(predicted.step_time_s)}, ${formatPlan(predicted.plan)}`,
  };
  const panels = [above, below].flatMap(panel => panel ? [panel] : []);
  if (panels.length === 0) return null;
  const measuredKey = above && traced ? [
    ' A measured transfer lasts as long as its shortest kernel on any traced rank; the rest, in ',
    'beige, is waiting for a late rank.',
    ranksShown(above, ranks.length),
    causes.some(cause => cause.ranks.length > 0) ? ` Ranks marked ${FAULT_MARK} are named by a cause.` : '',
    traced.is_joined ? '' : ' Some ranks share no collective to join their clocks, so they start apart.',
  ].join('') : '';
  const title = above && below ? 'The measured step and the predicted one'
    : `The ${above ? 'measured' : 'predicted'} step`;
  return section(title, timelineKey(panels) + measuredKey, timelineFigure(panels));
}

/** @param {Diagnosis} results */
function loggedChart({ logged, predicted }) {
  if (!logged) return null;
  const most = logged.regular.length > 0
    ? 3 * Math.max(...logged.regular.map(({ step_s: time }) => time)) : Infinity;
  const top = Math.max(most, predicted ? predicted.step_time_s : 0);
  /** A first step may take minutes, which would flatten all the others.
   * @param {string} name @param {string} colour @param {LoggedStep[]} steps @returns {Series} */
  const series = (name, colour, steps) => {
    const highest = steps.length > 0 && leastBy(steps, ({ step_s: time }) => -time);
    return {
      name, colour, points: steps.map(one => ({
        x: one.step, y: Math.min(one.step_s, top), hollow: one.step_s > top,
        mark: one === highest && one.step_s > top ? `↑ ${formatTime(one.step_s)}` : '',
        hint: [`Step ${formatNumber(one.step)}: ${name}`, formatTime(one.step_s)],
      })),
    };
  };
  const all = [series('steady', seriesColour(0), logged.regular), series('warm-up', FAINT, logged.warm_up),
    series('checkpoint or evaluation', seriesColour(2), logged.paused),
    series('spike', ALARM, logged.spikes)];
  const numbers = all.flatMap(({ points }) => points.map(({ x }) => x));
  const guides = !predicted ? [] : [guideLine('predicted',
    [Math.min(...numbers), Math.max(...numbers)].map(x => [x, predicted.step_time_s]))];
  const format = (/** @type {number} */ x) => Number.isInteger(x) ? formatNumber(x) : '';
  return chart('Time by step', { title: 'step', format, tight: true },
    { title: 'time', format: formatTime }, [...all, ...guides]);
}

/** @param {Diagnosis} results */
function loggedSection(results) {
  const { logged, measured, predicted } = results;
  if (!logged || !measured) return null;
  const { drift, spike_s: added = 0, peak_gib: peak, reserved_gib: reserved } = measured;
  const memory = (/** @type {string} */ name, /** @type {number} */ gib, expected = 0) =>
    [name, formatGib(gib), expected > 0 ? `predicted ${formatGib(expected)}` : ''];
  const figures = [
    ['Spikes', formatNumber(logged.spike_count),
      added > 0 ? `adding ${formatTime(added)} to the mean step` : ''],
    ...typeof drift === 'number' ? [['Drift', formatSigned(drift), 'from the first third to the last']] : [],
    ...peak ? [memory('Allocated memory', peak, predicted && predicted.memory.peak_gib)] : [],
    ...reserved ? [memory('Reserved memory', reserved, predicted && reservedGib(predicted))] : [],
  ];
  return section('The logged steps',
    'A point is a line of the log; a hollow one is above the chart. The median leaves out warm-up, ' +
    `checkpoints and evaluations.${logged.is_thinned ? ' Only the slowest of each stretch is drawn.' : ''}`,
    columns(loggedChart(results), element('div', '', keyFigures(figures))));
}

/** @param {Diagnosis} results */
function ranksSection({ ranks, causes }) {
  const named = namedRanks(causes);
  const times = {
    Window: 'window_s', Compute: 'compute_s', Communication: 'communication_s', Exposed: 'exposed_s',
    Waiting: 'waiting_s', Idle: 'idle_s',
  };
  const ordered = ranks.length <= ROWS_AT_FIRST ? ranks
    : [...ranks.filter(row => named.has(row.rank)), ...ranks.filter(row => !named.has(row.rank))];
  return ranks.length > 0 && section('Ranks',
    'Over each whole trace. The others wait for a late rank, so it waits least.', table(ordered, [
      { title: 'Rank', value: row => row.rank, format: String },
      ...Object.entries(times).map(([title, key]) =>
        ({ title, value: (/** @type {Shares} */ row) => row[key], format: formatTime })),
      { title: 'Causes', value: row => named.get(row.rank) },
    ], row => named.has(row.rank) ? 'named' : ''));
}

/** @param {Diagnosis} results */
function groupsSection({ groups }) {
  const formatRate = (/** @type {number} */ bytes) => `${formatBytes(bytes)}/s`;
  return groups.length > 0 && section('Groups', 'In the step, without waiting.', table(groups, [
    { title: 'Group', value: group => group.name },
    { title: 'Dimension', value: group => group.dimension },
    { title: 'Ranks', value: group => group.ranks.replace(/,/g, ', ') },
    { title: 'Transfers', value: group => group.transfers, format: formatNumber },
    { title: 'Time', value: group => group.transfer_s, format: formatTime },
    { title: 'Bus bandwidth', value: group => group.busbw || null, format: formatRate },
    { title: 'Expected', value: group => group.expected_busbw || null, format: formatRate },
    { title: 'Reached', value: group => group.busbw / group.expected_busbw || null, format: formatPercent },
  ]));
}

/** @param {Diagnosis} results */
function kernelsSection({ kernels }) {
  return kernels.length > 0 && section('Kernels', 'In the step, as the mean over GPUs.',
    columns(table(kernels, [
      { title: 'Class', value: kind => kind.class },
      { title: 'Measured', value: kind => kind.measured_s, format: formatTime },
      { title: 'Predicted', value: kind => kind.predicted_s, format: formatTime },
      {
        title: 'Difference', format: formatSigned,
        value: kind => kind.predicted_s ? kind.measured_s / kind.predicted_s - 1 : null,
      },
    ])));
}
