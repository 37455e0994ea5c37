/* The faults that a scenario gave its cluster. Every drawing marks them in one way. */

/** `kind` is the element's name, such as slow-gpu, and `key` its rank, name or position.
 * @typedef {{kind: string, key: string, factor?: string, from?: string, to?: string,
 *   cables?: string}} Fault */

const FAULT_MARK = '◆';
const MOST_FAULTS_SAID = 6;

/** @param {string} path */
function isFaultPath(path) {
  return /^(slow|dead)-/.test(path);
}

/** @param {Pick<Run, 'resolved'>} run */
function faultsOf({ resolved = {} }) {
  /** @type {Map<string, Fault>} */
  const faults = new Map();
  for (const [path, value] of Object.entries(resolved)) {
    const [, name, kind, key, attribute] = path.match(/^(((?:slow|dead)-\w+)\[(.*)\])\.(\w+)$/) || [];
    if (name) faults.set(name, { ...faults.get(name), kind, key, [attribute]: value });
  }
  return [...faults.values()].filter(({ factor }) => Number(factor) !== 1);
}

/** Faults count ranks on through the jobs, but the rest of a page counts them in each.
 * @param {number} rank @param {Job[]} jobs */
function rankInJob(rank, jobs) {
  let job = 0;
  for (; job + 1 < jobs.length && rank >= jobs[job].plan.gpus; job++) rank -= jobs[job].plan.gpus;
  return { job, rank };
}

/** @param {Fault} fault @param {Job[]} jobs */
function describeFault({ kind, key, factor, from, to, cables = '1' }, jobs) {
  const { job, rank } = rankInJob(Number(key), jobs);
  const owner = `rank ${rank}${jobs.length > 1 ? ` of job ${jobs[job].name}` : ''}`;
  /** @type {Record<string, string>} */
  const subjects = {
    gpu: `the GPU of ${owner} is`, nic: `the NIC of ${owner} is`, switch: `switch ${key} is`,
    link: `${formatCount(Number(cables), 'cable')} from ${from}${to ? ` to ${to}` : ''} ` +
      (cables === '1' ? 'is' : 'are'),
  };
  const state = factor ? `${formatNumber(Number(factor))} times slower` : 'down';
  return `${subjects[kind.split('-')[1]]} ${state}`;
}

/** @param {Pick<Run, 'resolved' | 'jobs'>} run */
function faultsLine(run) {
  const faults = faultsOf(run);
  const left = faults.length - MOST_FAULTS_SAID;
  return faults.length > 0 && element('p', 'faults',
    element('b', '', `${FAULT_MARK} With ${formatCount(faults.length, 'fault')}: `),
    faults.slice(0, MOST_FAULTS_SAID).map(fault => describeFault(fault, run.jobs || [])).join('; '),
    left > 0 && `; and ${left} more`, '.');
}

/** What is wrong at each rank of a job.
 * @param {Run} run @param {number} job */
function faultyRanks(run, job) {
  const own = faultsOf(run).filter(({ kind }) => ['slow-gpu', 'slow-nic'].includes(kind))
    .map(({ kind, key }) => ({ part: kind.split('-')[1], ...rankInJob(Number(key), jobsOf(run)) }))
    .filter(fault => fault.job === job);
  return new Map([...groupBy(own, ({ rank }) => `${rank}`).values()].map(faults =>
    [faults[0].rank, `slow ${faults.map(({ part }) => part.toUpperCase()).join(', ')}`]));
}

/** Of the weakest of a part's links upwards; empty if they are sound.
 * @param {Fabric | Mapped} part */
function formatHealth({ health = 1, children }) {
  const state = health > 0 ? `at ${formatNumber(100 * health)}%` : 'is down';
  return health < 1 ? `${FAULT_MARK} ${children ? 'an uplink' : 'a NIC'} ${state}` : '';
}

/** @param {number | undefined} slowness */
function formatSlowness(slowness) {
  return slowness ? `${FAULT_MARK} a GPU ${formatNumber(slowness)}× slower` : '';
}
