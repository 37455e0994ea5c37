/* The page of one run. */

/** @param {Run} run */
function jobsOf(run) {
  return run.jobs || [run];
}

/** The largest share of the step that is not useful work, as a sentence.
 * @param {Job} job */
function largestLoss({ time_s: times, step_time_s: step, plan }) {
  const [key, lost] = Object.entries(times).filter(([name]) => !['compute', 'optimizer'].includes(name))
    .reduce((a, b) => b[1] > a[1] ? b : a);
  if (lost < 0.005 * step) return 'Nearly all of it is compute.';
  /** @type {Record<string, string>} */
  const phrases = {
    bubble: 'the pipeline bubble', overlap: 'kernels slowed by overlap',
    offload: 'waiting for what is offloaded',
    ...isRecorded(plan) && {
      bubble: 'idleness', host: 'the gaps that were recorded', straggler: 'waiting for late ranks',
    },
  };
  const what = phrases[key] || ACCOUNTS[key].name.replace(/exposed .*/, '$& communication');
  return `The largest loss is ${what}, at ${formatPercent(lost / step)} of the step.`;
}

/** A merged shard from a version without the allocator's reserve has only the peak.
 * @param {Job} job */
function reservedGib({ memory }) {
  return memory.reserved_gib || memory.peak_gib;
}

/** @param {Job} job */
function jobFigures(job, suffix = '') {
  const { expected, memory, bubble } = job;
  const range = expected ? `${Math.round(100 * expected.confidence)}% range ` +
    [expected.low_s, expected.high_s].map(end => formatTime(end).replace(' ', '\u00a0')).join(' to ') : '';
  return keyFigures([
    [`Step time${suffix}${memory.fits ? '' : ', if it fitted'}`, formatTime(job.step_time_s), range],
    ...job.mfu > 0 ? [
      ['Model FLOPs utilisation', formatPercent(job.mfu),
        `${formatNumber(job.tflops_per_gpu)} TFLOP/s per GPU`],
      ['Tokens a second', formatLarge(job.tokens_per_s), `on ${formatCount(job.plan.gpus, 'GPU')}`],
    ] : [],
    isRecorded(job.plan)
      ? ['Kernels and copies', formatPercent(job.time_s.compute / job.step_time_s), 'of the step']
      : ['Bubble', formatPercent(bubble.of_step),
        `of the step; ${formatPercent(bubble.of_busy)} of busy time`],
    ...memory.peak_gib > 0 ? [['Reserved memory', formatGib(reservedGib(job)),
      `${memory.fits ? 'fits' : 'does not fit'} in ${formatGib(memory.budget_gib)}; ` +
        `peak ${formatGib(memory.peak_gib)}`,
      memory.fits ? '' : 'error']] : [],
  ]);
}

/** @param {{ name?: string | null, findings: Finding[] }[]} jobs */
function findingsSection(jobs) {
  const items = jobs.flatMap(job => job.findings.map(({ severity, message, code }) =>
    verdict(severity, severity, jobs.length > 1 && element('b', '', `${job.name}: `),
      ...withWholeFlags(message), ' ', element('span', 'aside', code))));
  return items.length > 0 && section('Findings', '', element('div', '', ...items));
}

/** @param {Shares} times @param {(key: string) => string} nameOf */
function timeShares(times, nameOf) {
  const total = sum(Object.values(times));
  return plainBars(Object.entries(times).filter(([, time]) => time > 0.0005 * total)
    .sort((a, b) => b[1] - a[1]).map(([key, value]) => ({
      name: nameOf(key), colour: ACCOUNTS[key].colour, value,
      note: `${formatTime(value)} · ${formatPercent(value / total)}`,
    })));
}

/** @param {Job} job @param {string} suffix Tells several jobs apart. */
function timeSection(job, suffix) {
  const times = job.stages.map((stage, index) => ({
    name: `stage ${index}`, parts: stage.time_s,
    note: stage.layers > 0 ? formatCount(stage.layers, 'layer') : '',
  }));
  const memories = job.stages.map(({ memory_gib: parts }, index) => ({
    name: `stage ${index}`, parts: { ...parts, gaps: parts.reserved - parts.peak },
    note: formatGib(parts.reserved),
  }));
  const budget = job.memory.budget_gib;
  const looks = accountsOf(job);
  const isPlanned = !isRecorded(job.plan);
  return section(`${isPlanned ? 'Time and memory' : 'Time'}${suffix}`, '', columns(
    figure('Where the time goes, on the mean GPU', timeShares(job.time_s, key => looks[key].name)),
    figure('The critical path, which ends the step', timeShares(job.critical_path.time_s,
      key => key === 'compute' ? 'compute and host' : `${key} transfers`)),
    isPlanned && figure('Time by stage', stackedBars(times, ACCOUNTS, formatTime)),
    job.memory.peak_gib > 0 && figure(`Reserved memory by stage, against ${formatGib(budget)}`,
      stackedBars(memories, MEMORY_PARTS, formatGib, budget))));
}

/** @param {Run} run @param {Job[]} jobs */
function trafficSection(run, jobs) {
  const tiers = Object.fromEntries(Object.keys(run.utilisation).map((name, index) =>
    [name, { name, colour: seriesColour(index) }]));
  const sent = jobs.flatMap(job => Object.entries(job.traffic)
    .filter(([, { sent_bytes: bytes }]) => bytes > 0).map(([dimension, { by_tier: parts }]) =>
      ({ name: jobs.length > 1 ? `${job.name}: ${dimension}` : dimension, parts })));
  const users = (/** @type {HotLink} */ link) => link.traffic.map(({ job, dimension, share }) =>
    `${job ? `${job}: ` : ''}${dimension} ${formatPercent(share)}`).join(', ');
  return sent.length > 0 && section('Traffic', '', columns(
    figure('Sent by a GPU in a step, by the highest tier reached',
      stackedBars(sent, tiers, formatBytes)),
    figure('Load on the links in use', table(Object.entries(run.utilisation), [
      { title: 'Tier', value: ([name]) => name },
      { title: 'Mean', value: ([, use]) => use.mean, format: formatPercent },
      { title: 'Busiest link', value: ([, use]) => use.busiest, format: formatPercent },
      { title: 'At its peak', value: ([, use]) => use.peak, format: formatPercent },
    ]))),
  figure('The hottest links', table(run.hottest_links, [
    { title: 'Link', value: link => link.link },
    { title: 'Tier', value: link => link.tier },
    { title: 'Mean', value: link => link.mean, format: formatPercent },
    { title: 'Peak', value: link => link.peak, format: formatPercent },
    { title: 'Links alike', value: link => link.alike, format: formatNumber },
    { title: 'Carries', value: users },
  ])));
}

/** @param {Job[]} jobs */
function jobsSection(jobs) {
  return jobs.length > 1 && section('Jobs that share the fabric', '', table(jobs, [
    { title: 'Job', value: job => job.name },
    { title: 'Plan', value: job => formatPlan(job.plan) },
    { title: 'GPUs', value: job => job.plan.gpus, format: formatNumber },
    { title: 'Step', value: job => job.step_time_s, format: formatTime },
    { title: 'Alone', value: job => job.alone_step_time_s, format: formatTime },
    { title: 'Slowdown', value: job => job.slowdown - 1, format: formatSigned },
    { title: 'MFU', value: job => job.mfu, format: formatPercent },
  ]));
}

/** @param {Run} run */
function trialsSection({ trials }) {
  return trials && section(`Spread over ${formatCount(trials.count, 'seed')}`, '', keyFigures([
    ['Mean step', formatTime(trials.mean_s),
      `${formatTime(trials.ci95_low_s)} to ${formatTime(trials.ci95_high_s)} at 95% confidence`],
    ['Fastest', formatTime(trials.min_s)], ['Median', formatTime(trials.p50_s)],
    ['99th percentile', formatTime(trials.p99_s)], ['Slowest', formatTime(trials.max_s)],
  ]));
}

/** What the pages of a run and a review share.
 * @param {Page<unknown>} page @param {Run} run
 * @param {Child} findings To follow the timeline. */
function runSections({ timeline, fabric }, run, findings) {
  const jobs = jobsOf(run);
  return [
    jobsSection(jobs), timelineSection(timeline, run), findings,
    ...jobs.map(job => whatIfSection(job, jobs.length > 1 ? `: job ${job.name}` : '')),
    trialsSection(run),
    ...jobs.map(job => timeSection(job, jobs.length > 1 ? ` of job ${job.name}` : '')),
    fabricSection(fabric, jobs), trafficSection(run, jobs),
  ];
}

/** Of several jobs, the headline is the first's.
 * @param {Run} run */
function whoseStep({ jobs = [] }) {
  return jobs.length > 1 ? ` of job ${jobs[0].name}` : '';
}

/** What would stop some jobs from running at all.
 * @param {Job[]} jobs @returns {Status | undefined} */
function obstacleOf(jobs) {
  if (jobs.some(job => !job.memory.fits)) return { tone: 'error', word: 'does not fit' };
  // A shard from an early version does not say whether a plan launches.
  return jobs.some(job => job.launch && !job.launch.ok) ? { tone: 'warning', word: 'cannot launch' }
    : undefined;
}

/** @param {Page<Run>} page @returns {Report} */
function runReport(page) {
  const run = page.results;
  return {
    subject: run,
    status: obstacleOf(jobsOf(run)),
    conclusion: `A step${whoseStep(run)} takes ${formatTime(run.step_time_s)} on ` +
      formatSizeAndPlan(run) +
      `${run.memory.fits ? '' : ', but the plan does not fit in memory'}. ${largestLoss(run)}`,
    body: [jobFigures(run, whoseStep(run)), ...runSections(page, run, findingsSection(jobsOf(run)))],
  };
}
