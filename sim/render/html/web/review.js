/* The page of a plan's review, and what improving each resource would gain. */

/** @param {Job} job @param {string} suffix Tells several jobs apart. */
function whatIfSection({ what_if: trials, memory }, suffix) {
  if (!trials) return null;
  const bars = trials.filter(trial => !trial.skipped).map(({ resource, gain }) => ({
    name: resource, value: gain, note: formatSigned(gain), colour: gain > 0 ? seriesColour(0) : FAINT,
  }));
  const loss = (/** @type {WhatIf} */ { worst_other: other }) =>
    other && other.gain < -0.01 ? `; job ${other.job} loses ${formatPercent(-other.gain)}` : '';
  const change = (/** @type {WhatIf} */ trial) => trial.skipped ? `not tried: ${trial.skipped}`
    : trial.change + (memory.fits && !trial.fits ? '; it no longer fits in memory' : '') + loss(trial);
  return section(`What if${suffix}`, 'The step simulated again with one resource improved at a time.',
    columns(figure('Gain in throughput', plainBars(bars)), table(trials, [
      { title: 'Resource', value: trial => trial.resource },
      { title: 'Step', value: trial => trial.step_time_s, format: formatTime },
      { title: 'The one change', value: change },
    ])));
}

/** @param {Job} job @param {string} suffix Tells several jobs apart. */
function reviewSections({ plan, review: { answers, dimensions, floor, request } }, suffix) {
  return [
    section(`Four questions${suffix}`, '', element('div', '',
      ...answers.map(({ ok, question, answer }) => verdict(ok ? 'good' : 'warning',
        ok ? '✓ sound' : '! look', element('b', '', question), element('br', ''), answer)),
      verdict('note', 'floor', floor.text))),
    dimensions.length > 0 && section(`What each dimension sends${suffix}`, '', table(dimensions, [
      { title: 'Dimension', value: row => row.dimension },
      { title: 'Collective', value: row => row.collective },
      { title: 'Algorithm', value: row => row.algorithm },
      { title: 'Ranks', value: row => row.ranks, format: formatNumber },
      { title: 'Largest message', value: row => row.message_bytes, format: formatBytes },
      { title: 'In a step', value: row => row.count, format: formatNumber },
      { title: 'Sent by a GPU', value: row => row.sent_bytes, format: formatBytes },
      { title: 'Widest tier', value: row => row.widest_tier },
    ])),
    !isRecorded(plan) && section(`What to ask the scheduler for${suffix}`, '',
      codeBlock(`sbatch ${request.slurm}`),
      bullets([...request.slurm_advice, `On Kubernetes: ${request.kubernetes}`])),
  ];
}

/** @type {Record<string, Status['tone']>} */
const REVIEW_TONES = { pass: 'good', warn: 'warning', fail: 'error' };

/** A log that was checked with no workload, so that nothing was simulated.
 * @param {Review} review @returns {Report} */
function auditReport({ status, verdict: conclusion, audit }) {
  return {
    untitled: audit && audit.log,
    status: { tone: REVIEW_TONES[status], word: status },
    conclusion,
    body: [findingsSection([{ findings: audit ? audit.findings : [] }])],
    footer: 'The findings are from the log alone.',
  };
}

/** @param {Page<Run>} page @returns {Report} */
function reviewReport(page) {
  const run = page.results;
  if (!run.resolved) return auditReport(run.review);
  const jobs = jobsOf(run);
  const { status } = run.review;
  const audited = jobs.map(job =>
    ({ ...job, findings: [...job.review.audit ? job.review.audit.findings : [], ...job.findings] }));
  const summary = [jobFigures(run, whoseStep(run)), findingsSection(audited)];
  return {
    subject: run,
    status: { tone: REVIEW_TONES[status], word: status },
    conclusion: run.review.verdict +
      (run.review.audit ? ' The log does not change the placement that is simulated below.' : ''),
    basis: jobs.map(job => `${jobs.length > 1 ? `Job ${job.name}` : 'The plan'} has ` +
      `${formatSizeAndPlan(run, job)}.`),
    body: [
      ...status === 'fail' ? summary.reverse() : summary,
      ...jobs.flatMap(job => reviewSections(job, jobs.length > 1 ? `: job ${job.name}` : '')),
      ...runSections(page, run, null),
    ],
  };
}
