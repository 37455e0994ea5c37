/* The page of a capacity study. */

/** A size that was tried, with its option's name and a plan to fill in its own.
 * @typedef {Sized & Pick<Alternative, 'name' | 'plan' | 'jobs' | 'shortfall'> & {option: number}} Tried */

/** @param {Sized} size */
function capOf({ power_cap_w: cap }) {
  return cap ? `GPUs capped at ${formatPower(cap)}` : '';
}

/** @param {Pick<Alternative, 'gpus' | 'name'>} size */
function sizeName({ gpus, name }) {
  return [formatCount(gpus, 'GPU'), name].filter(Boolean).join(' with ');
}

/** An option's name lists what was varied. Its other settings are the search's choices.
 * @param {Pick<Alternative, 'name'>} option @param {string} path */
function isVaried({ name }, path) {
  return ` ${name}`.includes(` ${path}=`);
}

/** @param {Alternative[]} options @returns {Tried[]} */
function triedSizes(options) {
  return options.flatMap((option, index) => {
    const { name, plan, jobs, shortfall, gpus, quantities } = option;
    const varied = Object.entries(option.settings || {}).filter(([path]) => isVaried(option, path));
    return (option.sizes || [option]).map(size => ({
      ...size, name, plan, jobs, quantities, option: index, shortfall: size.gpus === gpus ? shortfall : '',
      settings: { ...Object.fromEntries(varied), ...size.settings },
    }));
  });
}

/** @param {Tried} size */
function planOfSize({ plan, settings = {}, gpus }) {
  return formatWholePlan(plan, settings, gpus);
}

/** A column for each setting that was varied, and one for the size.
 * @template {Pick<Tried, 'name' | 'settings' | 'quantities' | 'gpus'>} One
 * @param {One[]} sizes @returns {Column<One>[]} */
function optionColumns(sizes) {
  const paths = new Set(sizes.flatMap(size =>
    Object.keys(size.settings || {}).filter(path => isVaried(size, path))));
  return [...[...paths].map(path => typedColumn(shortPath(path), sizes, size => settingOf(size, path))),
    { title: 'GPUs', value: size => size.gpus || null, format: formatNumber }];
}

/** A line for each option through the sizes tried for it, or for each set of options that differ
 * only in size.
 * @param {Alternative[]} options */
function sizeCurves(options) {
  const paths = variedPaths(options).filter(path => !/^(plan|placement)\./i.test(path));
  const groups = groupBy(options, option => option.sizes ? option.name : formatSettings(option, paths));
  return [...groups].map(([name, own]) => ({
    name,
    sizes: own.flatMap(option => option.sizes || [option])
      .filter(size => !size.error).sort((a, b) => a.gpus - b.gpus),
  }));
}

/** @param {Alternative[]} options @param {Capacity} study @param {Tried[]} picks */
function sizesSection(options, { deadline_days: deadline, power_budget_w: budget }, picks) {
  const curves = sizeCurves(options);
  const gpus = curves.flatMap(curve => curve.sizes.map(size => size.gpus));
  if (curves.every(curve => curve.sizes.length < 2)) return null;
  const seriesOf = (/** @type {(size: Sized) => number} */ value) =>
    curves.map(({ name, sizes }, index) => ({
      name, colour: seriesColour(index), line: true,
      points: sizes.map(size => ({
        x: size.gpus, y: value(size), hollow: !size.meets_deadline || !size.within_power,
        hint: [formatCount(size.gpus, 'GPU'), name, `${formatDays(size.days.p90_overall)} at the overall P90`,
          `Goodput ${formatPercent(size.goodput)}`, `Cost ${formatMoney(size.cost)}`,
          formatPower(size.power_w), capOf(size), size.launch.ok ? '' : 'Cannot launch'],
      })),
    }));
  const limit = (/** @type {string} */ name, /** @type {number | null} */ value) =>
    value ? [guideLine(name, [[Math.min(...gpus), value], [Math.max(...gpus), value]])] : [];
  const longest = Math.max(...curves.flatMap(curve => curve.sizes.map(size => size.days.p90_overall)));
  const [days, unit] = calendarUnit(longest);
  // A deadline far above every point would flatten them all.
  const isNear = Number(deadline) < 4 * longest;
  const missed = [deadline && 'the deadline', budget && 'the power budget'].filter(Boolean).join(' or ');
  const across = { ...GPUS_AXIS, named: [...picks.map(size => size.gpus), ...gpus] };
  return section('As the cluster grows', missed && `A hollow point misses ${missed}.`, columns(
    chart('Time to train', across, { title: `${unit}, overall P90`, format: formatNumber },
      [...limit('deadline', isNear ? Number(deadline) / days : null),
        ...seriesOf(size => size.days.p90_overall / days)]),
    ...budget ? [chart('Power', across, { title: 'at the meter', format: formatPower },
      [...limit('budget', budget), ...seriesOf(size => size.power_w)])] : [],
    chart('Cost', across, { title: 'cost', format: formatLarge }, seriesOf(size => size.cost)),
    chart('Scaling efficiency', across, { title: 'throughput per GPU, relative', format: formatPercent },
      seriesOf(size => size.scaling_efficiency)),
    chart('Goodput', across, { title: 'share of time that trains', format: formatPercent, tight: true },
      seriesOf(size => size.goodput))));
}

/** @param {Pick<Tried, 'option' | 'gpus'>} size @param {Capacity['smallest']} pick */
function isPick(size, pick) {
  return pick !== null && size.option === pick.option && size.gpus === pick.gpus;
}

/** @param {Capacity} study */
function hasChoice({ options }) {
  return options.length > 1 || options.some(option => option.sizes);
}

/** @param {Sized} size */
function warningsOf({ findings }) {
  return findings.filter(({ severity }) => severity !== 'note');
}

/** @param {Tried} size @param {Capacity} study */
function sizeRemarks(size, study) {
  if (size.error) return size.error;
  const picks = /** @type {const} */ ([study.deadline_days ? 'smallest' : 'fastest', 'cheapest']);
  return [
    ...picks.filter(name => hasChoice(study) && isPick(size, study[name])),
    !size.meets_deadline && 'late', ...new Set(warningsOf(size).map(({ code }) => code)), size.shortfall,
  ].filter(Boolean).join(', ');
}

/** @param {Tried[]} sizes @param {Capacity} study @param {Capacity['smallest']} lead
 * @param {string} prices */
function optionsSections(sizes, study, lead, prices) {
  /** @param {string} title @param {(size: Tried) => number | undefined} value
   * @param {(value: number) => string} format @returns {Column<Tried>} */
  const column = (title, value, format) =>
    ({ title, format, value: size => size.error ? null : value(size) });
  const classOf = (/** @type {Tried} */ size) =>
    isPick(size, lead) ? 'best' : size.meets_deadline && size.within_power ? '' : 'faint';
  const planned = sizes.filter(size => !size.error && !size.jobs);
  const formatLength = calendarFormat(sizes.flatMap(size => size.error ? [] : Object.values(size.days)));
  return [
    section('The options', lead ? `Costs are at ${prices}.` : '', table(sizes, [
      ...optionColumns(sizes),
      column('GPU cap', size => size.power_cap_w, formatPower),
      column('Goodput', size => size.goodput, formatPercent),
      column('P50', size => size.days.p50, formatLength),
      column('P90', size => size.days.p90, formatLength),
      column('Overall P90', size => size.days.p90_overall, formatLength),
      column('GPU-hours', size => size.gpu_hours, formatWhole),
      column('Power', size => size.power_w, formatPower),
      column('Cost', size => size.cost, formatMoney),
      { title: 'Remarks', value: size => sizeRemarks(size, study) },
    ], classOf)),
    planned.length > 0 && section('Their plans', 'The best that was found at each size.', table(planned, [
      ...optionColumns(planned),
      { title: 'Plan', value: planOfSize },
      column('Step', size => size.step_time_s, formatTime),
      column('Tokens/s', size => size.tokens_per_s, formatLarge),
      column('MFU', size => size.mfu || undefined, formatPercent),
      column('Scaling', size => size.scaling_efficiency, formatPercent),
    ], classOf), lead && settingsFigure(`The settings for ${formatCount(lead.gpus, 'GPU')}`,
      planned.find(size => isPick(size, lead)) || {})),
  ];
}

/** @param {Alternative[]} options */
function fleetSection(options) {
  const rows = options.flatMap(option => (option.jobs || []).map(job => ({ option, job })));
  const formatLength = calendarFormat(rows.flatMap(({ job }) => [job.alone_mean_days, job.days.p90_overall]));
  return rows.length > 0 && section('The jobs', 'Each while all of them share the fabric.', table(rows, [
    { title: 'Option', value: ({ option }) => option.name },
    { title: 'Job', value: ({ job }) => job.name || '' },
    { title: 'GPUs', value: ({ job }) => job.plan.gpus, format: formatNumber },
    { title: 'Plan', value: ({ job }) => formatPlan(job.plan) },
    { title: 'Tokens', value: ({ job }) => job.tokens, format: formatLarge },
    { title: 'Step', value: ({ job }) => job.step_time_s, format: formatTime },
    { title: 'Mean time', value: ({ job }) => job.days.mean, format: formatLength },
    { title: 'If alone', value: ({ job }) => job.alone_mean_days, format: formatLength },
    { title: 'Overall P90', value: ({ job }) => job.days.p90_overall, format: formatLength },
    { title: 'Power', value: ({ job }) => job.power_w, format: formatPower },
    { title: 'Cost', value: ({ job }) => job.cost, format: formatMoney },
    { title: 'Problems', value: ({ job }) => job.meets_deadline ? '' : 'late' },
  ]));
}

/** All of the leading size's findings, then the warnings of the other sizes that the conclusion names,
 * and of the rest. A long study embeds the messages of its picks alone.
 * @param {Tried[]} sizes @param {Tried[]} picks The lead first. */
function caveatsSection(sizes, picks) {
  const others = sizes.filter(size => !size.error && !picks.some(pick => isPick(size, pick)));
  return findingsSection([...picks, ...others].map((size, index) => ({
    name: sizeName(size),
    findings: index === 0 ? size.findings : warningsOf(size).filter(({ message }) => message),
  })));
}

/** @param {Sized} given @returns {[string, string, string, string]} */
function asGivenFigure({ days, meets_deadline: isInTime, launch }) {
  return ['As given', formatDays(days.p50),
    `at P50, without the search${launch.ok ? '' : '; cannot launch'}`, isInTime && launch.ok ? '' : 'error'];
}

/** @param {Sized} pick @param {Capacity} study @param {string} prices */
function capacityFigures(pick, study, prices) {
  const { smallest, tokens, power_budget_w: budget, as_given: given } = study;
  const merit = pick === smallest ? 'Smallest that is on time' : 'Fastest';
  return keyFigures([
    [hasChoice(study) ? merit : 'Size', formatCount(pick.gpus, 'GPU'), `for ${formatLarge(tokens)} tokens`],
    ['Time to train', formatDays(pick.days.p50), given ? 'at P50, with the search\'s plan' : 'at P50'],
    ['Overall P90', formatDays(pick.days.p90_overall), 'with failures and the model\'s error',
      pick.meets_deadline ? '' : 'error'],
    budget ? ['Power', formatPower(pick.power_w),
      [`of ${formatPower(budget)}`, capOf(pick)].filter(Boolean).join(', '),
      pick.within_power ? '' : 'error']
      : ['Goodput', formatPercent(pick.goodput), 'after failures and checkpoints'],
    ['Cost', formatMoney(pick.cost), `${formatWhole(pick.gpu_hours)} GPU-hours, at ${prices}`],
    ...given && !given.error ? [asGivenFigure(given)] : [],
  ]);
}

/** @param {Sized | null} pick @returns {Status | undefined} */
function capacityStatus(pick) {
  if (!pick) return { tone: 'error', word: 'no option' };
  if (!pick.within_power) return { tone: 'error', word: 'over power' };
  if (!pick.meets_deadline) return { tone: 'error', word: 'late' };
  return pick.launch.ok ? undefined : { tone: 'warning', word: 'cannot launch' };
}

/** @param {Tried} size */
function planSentence(size) {
  const { framework, ok } = size.launch;
  return `On ${sizeName(size)}, a step takes ${formatTime(size.step_time_s)} with ${planOfSize(size)}` +
    (framework === 'any' ? '.' : `, which ${ok ? 'launches' : 'cannot launch'} under ${framework}.`);
}

/** @param {Page<Capacity>} page @returns {Report} */
function capacityReport({ results }) {
  const { options, deadline_days: deadline, cheapest } = results;
  const done = options.filter(ran);
  const sizes = triedSizes(options);
  const pick = (deadline && results.smallest) || results.fastest;
  const lead = pick ? options[pick.option] : done[0];
  const prices = done.some(option => option.illustrative_prices) ? 'illustrative prices' : 'your prices';
  const picks = [pick, cheapest && isPick(cheapest, pick) ? null : cheapest].flatMap(one =>
    one ? sizes.filter(size => isPick(size, one)).map(size => ({ ...size, findings: one.findings })) : []);
  return {
    subject: lead && lead.jobs ? { ...lead, model: undefined } : lead,
    status: capacityStatus(pick),
    conclusion: results.conclusion,
    basis: picks.filter(size => !size.jobs).map(planSentence),
    body: [
      pick && capacityFigures(pick, results, prices),
      ...optionsSections(sizes, results, pick, prices),
      fleetSection(done),
      pick && caveatsSection(sizes, picks),
      ...done.includes(lead) ? billSections(done, lead, prices) : [],
      sizesSection(done, results, picks),
      section('Assumptions', '', bullets(results.assumptions)),
    ],
  };
}
