/* The page of scenarios side by side. */

const MOST_MODELS_IN_TITLE = 3;

/** Bars to either side of zero, one for each cause that matters.
 * @param {Shares} causes @param {number} reach The size that fills a side. */
function causeBars(causes, reach) {
  const drawn = Object.entries(causes).filter(([, time]) => Math.abs(time) > reach / 500)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  return element('div', 'bars', ...drawn.flatMap(([key, time]) => {
    const { name, colour } = ACCOUNTS[key];
    const width = 50 * Math.abs(time) / reach;
    const note = formatSigned(time, formatTime);
    const piece = styled(element('span', ''),
      { marginLeft: `${time < 0 ? 50 - width : 50}%`, width: `${width}%`, background: colour });
    const zero = styled(element('i', 'limit'), { left: '50%' });
    return barRow(name, [withHint(piece, () => [name, note]), zero], note);
  }));
}

/** @param {number} index */
function runLetter(index) {
  return index < 26 ? String.fromCharCode('A'.charCodeAt(0) + index) : `#${index + 1}`;
}

/** One job through all the runs.
 * @param {Entry[]} runs @param {Differences['jobs'][0]} job @param {string} suffix */
function comparedSections(runs, { indices, baseline, best, causes }, suffix) {
  /** @type {Entry[]} */
  const entries = runs.flatMap((run, index) => {
    const name = `${runLetter(index)}: ${(run.labels || {}).scenario}`;
    const own = indices[index];
    // A long series keeps only each run's first job.
    const isKept = own === 0 || (own !== null && run.jobs);
    return isKept || run.error ? [{ ...run, ...run.jobs && run.jobs[own || 0], name }] : [];
  });
  const nameOf = (/** @type {Entry} */ run) => String(run.name);
  const reach = Math.max(...causes.flatMap(cause => Object.values(cause.time_s).map(Math.abs)));
  return [
    entries.some(ran) && section(`Side by side${suffix}`, '', timeSplit(entries.filter(ran), nameOf),
      runsTable(entries, [{ title: 'Scenario', value: nameOf }],
        entries.find(entry => nameOf(entry).startsWith(`${runLetter(best)}:`)))),
    reach > 0 && section(`What explains the difference${suffix}`,
      'The causes sum to the difference in step time. To the right is slower.',
      columns(...causes.map(cause => figure(`${runLetter(cause.run)} against ${runLetter(baseline)}: ` +
        formatSigned(cause.step_time_s, formatTime), causeBars(cause.time_s, reach))))),
  ];
}

/** @param {Page<{runs: Entry[], differences: Differences}>} page @returns {Report} */
function compareReport(page) {
  const { runs, differences: { conclusion, settings, jobs } } = page.results;
  const names = new Set(runs.filter(ran).map(run => (run.resolved || {})['scenario.name']));
  const findings = runs.flatMap((run, index) => !ran(run) ? [] : jobsOf(run).map(job =>
    ({ ...job, name: runLetter(index) + (jobs.length > 1 && job.name ? `, job ${job.name}` : '') })));
  const labels = runs.map(run => run.labels || {});
  const titles = labels.map(({ name, scenario }, index) => `${runLetter(index)}: ` +
    (name && labels.filter(other => other.name === name).length === 1 ? name : scenario));
  const { resolved, model } = sharedSubject(runs);
  const models = new Set(runs.filter(ran).flatMap(jobsOf).map(job => modelName(job.model)));
  return {
    subject: { model, resolved: { ...resolved, 'scenario.name': [...names].filter(Boolean).join(' / ') } },
    untitled: (models.size <= MOST_MODELS_IN_TITLE && [...models].join(' / ')) || 'A comparison',
    conclusion,
    basis: sharedPlanSentences(runs),
    body: [
      placementsSection(page, runs, titles),
      ...jobs.flatMap(job => comparedSections(runs, job, jobs.length > 1 ? `, job ${job.name}` : '')),
      settings.length > 0 && section('Settings that differ', '',
        table(settings.filter(setting => !setting.follows), [
          { title: 'Setting', value: setting => setting.path },
          ...runs.map((_, index) => ({
            title: runLetter(index),
            value: (/** @type {Differences['settings'][0]} */ setting) =>
              setting.values[index] ?? 'not set',
          })),
        ])),
      findingsSection(findings),
    ],
  };
}
