/* The page of a table of runs, and how they compare with measurements. */

/** @typedef {{family: string, runs: number, mean: number, bias: number, worst: number,
 *   worst_run: string}} Family */
/** @typedef {{runs: number, mean: number, bias: number, families: Family[]}} Errors */
/** @typedef {{step?: Errors, peak?: Errors, reserved?: Errors,
 *   ranking?: {pairs: number, right: number},
 *   regret?: {jobs: number, crashes: number, mean: number}}} Accuracy */

/** @param {Entry} run @param {boolean} family Or else the first label that is not its family. */
function labelOf({ labels = {} }, family) {
  const found = Object.entries(labels).find(([name]) => (name.toLowerCase() === 'family') === family);
  return found ? found[1] : '';
}

/** @param {Entry} run @param {string} key */
function measuredOf({ measured = {} }, key) {
  return measured[key];
}

/** @param {Entry[]} runs @param {string} key Of `measured`. @param {Metric} metric */
function accuracyChart(runs, key, { title, value, format }) {
  const known = runs.filter(run => ran(run) && measuredOf(run, key) > 0 && value(run) > 0);
  if (known.length === 0) return null;
  const groups = [...groupBy(known, run => labelOf(run, true))];
  const series = groups.map(([name, own], index) => ({
    name: name || 'no family', colour: seriesColour(index),
    points: own.map(run => ({
      x: measuredOf(run, key), y: value(run),
      hint: [labelOf(run, false), name, `Measured ${format(measuredOf(run, key))}`,
        `Predicted ${format(value(run))} (${formatSigned(value(run) / measuredOf(run, key) - 1)})`],
    })),
  }));
  const all = known.flatMap(run => [measuredOf(run, key), value(run)]);
  const ends = [leastBy(all, Number), leastBy(all, one => -one)];
  const scale = { format, tight: true, log: ends[1] > 20 * ends[0] ? 10 : 0 };
  // Past seven, colours repeat and a legend would mislead.
  const drawn = groups.length <= 7 ? series
    : [{ ...series[0], points: series.flatMap(({ points }) => points) }];
  return chart(title, { title: 'measured', ...scale }, { title: 'predicted', ...scale },
    [guideLine('', ends.map(end => [end, end])), ...drawn]);
}

/** @param {string} title @param {Errors} [errors] */
function familiesFigure(title, errors) {
  return errors && figure(title, table(errors.families, [
    { title: 'Family', value: family => family.family },
    { title: 'Runs', value: family => family.runs, format: formatNumber },
    { title: 'Mean error', value: family => family.mean, format: formatPercent },
    { title: 'Bias', value: family => family.bias, format: formatSigned },
    { title: 'Worst', value: family => family.worst, format: formatSigned },
    { title: 'Worst run', value: family => family.worst_run },
  ]));
}

/** @param {Entry[]} runs @param {Accuracy} errors */
function accuracySections(runs, { step, peak, reserved, ranking, regret }) {
  const figureOf = (/** @type {string} */ name, /** @type {Errors=} */ errors) => errors ? [[name,
    formatPercent(errors.mean), `bias ${formatSigned(errors.bias)}, ${formatCount(errors.runs, 'run')}`,
  ]] : [];
  return [
    keyFigures([...figureOf('Step time error', step), ...figureOf('Peak memory error', peak),
      ...figureOf('Reserved memory error', reserved),
      ...ranking ? [['Pairs of plans in the right order', formatPercent(ranking.right / ranking.pairs),
        `of ${formatNumber(ranking.pairs)}`]] : [],
      ...regret ? [['Loss from taking the predicted best', formatPercent(regret.mean),
        `in ${formatCount(regret.jobs, 'job')}` +
        (regret.crashes > 0 ? `; in ${formatNumber(regret.crashes)} it ran out of memory` : '')]] : []]),
    section('Predicted against measured',
      'An error is predicted / measured − 1. A point on the dashed line is exact.',
      columns(accuracyChart(runs, 'step_s', METRICS[0]), accuracyChart(runs, 'peak_gib', METRICS[4]),
        accuracyChart(runs, 'reserved_gib', METRICS[5])),
      familiesFigure('Step time by family', step), familiesFigure('Peak memory by family', peak),
      familiesFigure('Reserved memory by family', reserved)),
  ];
}

/** @param {Page<{runs: Entry[], errors?: Accuracy}>} page @returns {Report} */
function batchReport({ results: { runs, errors = {} } }) {
  const done = runs.filter(ran);
  const rows = new Map(runs.map((run, index) => [run, `row ${index + 1}`]));
  const nameOf = (/** @type {Entry} */ run) => labelOf(run, false) || `${rows.get(run)}`;
  const scored = errors.step || errors.peak || errors.reserved;
  const measure = errors.step ? 'step time' : errors.peak ? 'peak memory' : 'reserved memory';
  const accuracy = !scored ? '' : `Predicted ${measure} is off ` +
    `by ${formatPercent(scored.mean)} on average. `;
  const name = done.map(run => (run.resolved || {})['scenario.name']).find(Boolean);
  return {
    subject: { resolved: { 'scenario.name': name || 'A table of runs' } },
    conclusion: `${accuracy}Of ${formatCount(runs.length, 'row')}, ${formatNumber(done.length)} ` +
      `ran and ${formatNumber(done.filter(fits).length)} fit in memory.`,
    body: [
      ...scored ? accuracySections(runs, errors) : [],
      done.length > 0 && section('Where the time goes', done.length > 20 ? 'In the first 20 runs.' : '',
        timeSplit(done.slice(0, 20), nameOf)),
      section('Every run', '', runsTable(runs, [
        typedColumn('Run', runs, nameOf),
        { title: 'GPUs', value: run => ran(run) ? run.plan.gpus : null, format: formatNumber },
        { title: 'Step error', value: run => measuredOf(run, 'step_error'), format: formatSigned },
        { title: 'Measured step', value: run => measuredOf(run, 'step_s'), format: formatTime },
        { title: 'Measured peak', value: run => measuredOf(run, 'peak_gib'), format: formatGib },
        { title: 'Measured reserve', value: run => measuredOf(run, 'reserved_gib'), format: formatGib },
      ])),
    ],
  };
}
