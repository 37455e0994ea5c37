/* The page of a sweep, or of its merged parts. */

/** For each value of the first other setting, its fastest run at each size.
 * @param {Entry[]} runs @param {string[]} paths */
function sweepScaling(runs, paths) {
  const other = paths.filter(path => path.toLowerCase() !== 'plan.gpus').slice(0, 1);
  const ordered = sortedBySetting(runs, other[0]);
  const groups = new Map([...groupBy(ordered, run => formatSettings(run, other))].map(([name, own]) =>
    [name, [...groupBy(own, run => `${run.plan.gpus}`).values()].map(same => bestBy(same, METRICS[1]))]));
  return section('Scaling', 'A hollow point does not fit in memory.', columns(
    chart('Throughput', GPUS_AXIS, { title: 'tokens/s', format: formatLarge, log: 2 },
      scalingSeries(groups, run => run.tokens_per_s)),
    chart('Efficiency', GPUS_AXIS, { title: 'MFU', format: formatPercent },
      scalingSeries(groups, run => run.mfu))));
}

/** @param {Sweep} sweep @param {string} winner Its name. */
function sweepConclusion({ runs, best, sweep: { rows } }, winner, byTokens = false) {
  const done = runs.filter(ran);
  const isShard = runs.length < rows;
  const found = best === undefined ? `${done.length > 0 ? 'nothing fits in memory' : 'nothing could run'}.`
    : `the ${byTokens ? 'most productive per GPU' : 'fastest'} that fits is ${winner}, at ` +
      `${formatTime(runs[best].step_time_s)} a step.`;
  return (isShard ? `In this shard alone, ${found}` : found[0].toUpperCase() + found.slice(1)) +
    ` Of ${isShard ? 'its ' : ''}${formatCount(runs.length, 'combination')}, ` +
    `${formatNumber(done.length)} ran and ${formatNumber(done.filter(fits).length)} fit.` +
    (isShard ? ` The whole sweep has ${formatNumber(rows)}; merge all its shards to find the best.` : '');
}

/** The winner's whole plan and, if it cannot launch, why not and which run can.
 * @param {Entry} best @param {Entry | undefined} launchable @param {(run: Entry) => string} nameOf */
function winnerSentences(best, launchable, nameOf) {
  const plan = `Its plan has ${formatSizeAndPlan(best)}.`;
  return best === launchable ? [plan] : [plan, `It cannot launch. ${best.launch.reasons.join(' ')}`,
    launchable ? `The best that launches is ${nameOf(launchable)}, at ` +
      `${formatTime(launchable.step_time_s)} a step.` : 'No run that fits can launch.'];
}

/** @param {Page<Sweep>} page @returns {Report} */
function sweepReport({ results, is_by_tokens: byTokens = 0, launchable: launchableIndex = -1 }) {
  const { runs, sweep: { varied: paths, rows } } = results;
  const best = results.best === undefined ? undefined : runs[results.best];
  const launchable = runs[launchableIndex];
  const nameOf = (/** @type {Entry} */ run) => formatSettings(run, paths);
  const metric = METRICS[byTokens];
  const done = sortedRows(runs.filter(ran), metric, metric.moreIsBetter ? -1 : 1);
  // The page's numbers are rounded, so they cannot tell the best from those that nearly tie with it.
  const ranked = [...new Set([...best ? [best] : [], ...done.filter(fits), ...done, ...runs])];
  const leaders = ranked.filter(best ? fits : ran).slice(0, 10);
  /** @type {Status | undefined} */
  const status = runs.length < rows ? { tone: 'note', word: 'one shard' }
    : best ? obstacleOf([best]) : { tone: 'error', word: 'no answer' };
  return {
    subject: leaders[0],
    status,
    conclusion: sweepConclusion(results, best ? nameOf(best) : '', byTokens > 0),
    basis: best ? winnerSentences(best, launchable, nameOf) : sharedPlanSentences(runs),
    body: [
      ...done.length === 0 ? [] : [
        best && jobFigures(best),
        section('Across the settings',
          `Darker is better${paths.length > 2 ? ', and a cell is the best of its runs' : ''}.` +
          (done.every(fits) ? '' : ' † does not fit in memory.'), heatmap(runs, paths, byTokens)),
        done.some(run => run.plan.gpus !== done[0].plan.gpus) && sweepScaling(done, paths),
        section('Trade-offs', '', columns(frontierChart(runs, nameOf, best, metric),
          figure('Where the time goes in the best', timeSplit(leaders, nameOf)))),
      ],
      section('Every run', best ? 'The best come first.' : '',
        runsTable(ranked, [...settingColumns(runs, paths), ...best ? [slowerColumn(best, metric)] : []],
          best),
        best && settingsFigure('The best run\'s settings', best),
        launchable && launchable !== best &&
          settingsFigure('The settings of the best that launches', launchable)),
    ],
  };
}
