/* Plans and settings, in words and as flags. */

const DEGREES = ['tp', 'cp', 'ep', 'pp', 'dp', 'chunks'];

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
