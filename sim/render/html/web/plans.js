/* Plans and settings, in words and as flags. */

const DEGREES = ['tp', 'cp', 'ep', 'pp', 'dp', 'chunks'];
const LONGEST_VALUE = 40;
// Every plan has a bucket size, which is seldom chosen, and the header gives the batch.
const SIZES_UNSAID = ['plan.bucket-size', 'plan.microbatches'];

/** @param {Job['plan']} plan */
function isRecorded(plan) {
  return plan.schedule === 'recorded';
}

/** Such as "tp 8 · pp 4 · dp 32 · 1f1b".
 * @param {Job['plan']} plan */
function formatPlan(plan) {
  if (isRecorded(plan)) return 'as recorded';
  const degrees = DEGREES.filter(name => plan[name] > 1).map(name => `${name}\u00a0${plan[name]}`);
  return [...degrees, ...plan.pp > 1 ? [plan.schedule] : []].join(' · ') || 'not split';
}

/** @param {string} path */
function shortPath(path) {
  return path.replace(/^plan\./, '');
}

/** @param {string} path @param {string} value */
function formatSetting(path, value) {
  if (value === 'true') return shortPath(path);
  return ['false', 'none'].includes(value) ? `no\u00a0${shortPath(path)}`
    : `${shortPath(path)}\u00a0${value}`;
}

/** The split and the schedule, and then every other choice: a step's time rests on them all.
 * @param {Job['plan']} base Gives the degrees that `settings` does not.
 * @param {Record<string, string>} settings */
function formatWholePlan(base, settings, gpus = base.gpus) {
  const plan = /** @type {Job['plan']} */ ({ ...base, schedule: settings['plan.schedule'] || base.schedule });
  for (const name of DEGREES) plan[name] = Number(settings[`plan.${name}`]) || base[name];
  plan.dp = gpus / plan.tp / plan.cp / plan.pp;
  const others = Object.entries(settings).filter(([path]) =>
    /^(plan|placement)\./.test(path) && ![...DEGREES, 'gpus', 'schedule'].includes(shortPath(path)));
  return [formatPlan(plan), ...others.map(([path, value]) => formatSetting(path, value))].join(' · ');
}

/** Cuts a long value, such as a list of nodes, to fit in a headline.
 * @param {string} value */
function shortValue(value) {
  return value.length > LONGEST_VALUE ? `${value.slice(0, LONGEST_VALUE - 1)}…` : value;
}

/** The whole plan that a job ran with. Choices that only follow from its split go unsaid, as do
 * those at a fixed default, which the page does not hold.
 * @param {Run} run @param {Job} job */
function formatJobPlan(run, { name, plan } = jobsOf(run)[0]) {
  const { resolved = {}, jobs = [] } = run;
  if (isRecorded(plan)) return formatPlan(plan);
  /** @type {Record<string, unknown>} */
  const implied = {
    'plan.etp': plan.tp, 'plan.sequence-parallel': plan.tp > 1, 'plan.shard-size': plan.dp * plan.cp,
    'plan.microbatch-group': plan.pp,
  };
  const prefix = jobs.length > 1 ? `job[${name}].` : /^job\[.*?\]\./;
  const choices = Object.entries(resolved).map(([path, value]) => [path.replace(prefix, ''), value])
    .filter(([path, value]) => value !== `${implied[path]}` && !SIZES_UNSAID.includes(path));
  return formatWholePlan(plan, Object.fromEntries(choices.map(([path, value]) => [path, shortValue(value)])));
}

/** Such as "64 GPUs (tp 2 · dp 32 · micro-batch 1 · zero 3 · no recompute)".
 * @param {Run} run */
function formatSizeAndPlan(run, job = jobsOf(run)[0]) {
  return `${formatCount(job.plan.gpus, 'GPU')} (${formatJobPlan(run, job)})`;
}

/** Quoted for a shell.
 * @param {string} assignment Such as plan.tp=8. */
function setFlag(assignment) {
  return `--set ${/^[\w.,:=%+/-]*$/.test(assignment) ? assignment
    : `'${assignment.replace(/'/g, "'\\''")}'`}`;
}

/** @param {string} title @param {{settings?: Record<string, string>}} run */
function settingsFigure(title, { settings = {} }) {
  const flags = Object.entries(settings).map(([path, value]) => setFlag(`${path}=${value}`));
  return flags.length > 0 && figure(`${title}, to add to railyard run`, codeBlock(flags.join(' ')));
}
