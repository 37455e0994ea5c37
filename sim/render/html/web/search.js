/* The page of a search for the fastest plan. */

/** Names a plan by its split and by the other choices in which `plans` differ.
 * @param {Job['plan']} base @param {Pick<Entry, 'settings'>[]} plans */
function planNamer(base, plans) {
  const paths = variedPaths(plans);
  return (/** @type {Pick<Entry, 'settings'>} */ { settings = {} }) => formatWholePlan(base,
    Object.fromEntries(Object.entries(settings).filter(([path]) =>
      paths.includes(path) || [...DEGREES, 'schedule'].includes(shortPath(path)))));
}

/** @param {Answer} answer */
function searchFrontier({ runs, frontier, rule_of_thumb: usual }) {
  /** @param {Answer['frontier'][0]} plan @param {string} [mark] */
  const pointOf = ({ memory, step_time_s: step, settings = {} }, mark) => ({
    x: memory.peak_gib, y: step, mark,
    hint: [`${formatTime(step)} in ${formatGib(memory.peak_gib)}`, formatWholePlan(runs[0].plan, settings)],
  });
  return chart('Time against memory, among the plans simulated',
    { title: 'peak GiB', format: formatNumber }, { title: 'step time', format: formatTime, tight: true }, [
      { name: 'runners-up', colour: FAINT, points: runs.slice(1).map(run => pointOf(run)) },
      { name: 'frontier', colour: seriesColour(0), line: true, points: frontier.map(one => pointOf(one)) },
      { name: 'rule of thumb', colour: seriesColour(1), points: usual ? [pointOf(usual)] : [] },
      { name: 'winner', colour: seriesColour(2), points: [pointOf(runs[0], 'winner')] },
    ]);
}

/** @param {Answer} answer */
function frontierSection({ runs: [best], frontier }) {
  return frontier.length > 1 && section('With less memory',
    'Of the plans simulated, each is the fastest that needs so little.', table(frontier, [
      { title: 'Plan', value: planNamer(best.plan, frontier) },
      { title: 'Peak memory', value: plan => plan.memory.peak_gib, format: formatGib },
      { title: 'Step time', value: plan => plan.step_time_s, format: formatTime },
      { title: 'Slower by', value: plan => plan.step_time_s / best.step_time_s - 1, format: formatPercent },
    ]));
}

/** @param {Answer} answer */
function spaceSection({ space, evaluated }) {
  const rows = [...Object.entries(space.open),
    ...Object.entries(space.fixed).map(([path, value]) => [path, `fixed at ${value}`])];
  return section('What was searched', `Plans simulated: ${formatNumber(evaluated)}.`, table(rows, [
    { title: 'Setting', value: ([path]) => path },
    { title: 'Values', value: ([, values]) => values },
  ]));
}

/** @param {Answer} answer */
function launchSection({ runs: [best], megatron }) {
  const { framework } = best.launch;
  if (framework !== 'megatron' && framework !== 'any') {
    return framework === 'torchtitan' &&
      section('To launch it with torchtitan',
        'Search again with --emit torchtitan for its command line.');
  }
  return section('To launch it with Megatron', '--emit megatron-script writes the whole script.',
    codeBlock(megatron.flags.join(' ')),
    megatron.caveats.length > 0 && bullets(megatron.caveats));
}

/** @param {Page<Answer>} page @returns {Report} */
function searchReport({ results: answer }) {
  const { runs, rule_of_thumb: usual, safer, gap, explanation } = answer;
  const [best] = runs;
  if (!best) {
    const body = [spaceSection(answer)];
    return { status: { tone: 'error', word: 'no plan' }, conclusion: explanation, body };
  }
  const all = [...runs, ...safer ? [safer] : [], ...usual ? [usual] : []];
  const nameOf = (/** @type {Entry} */ run) =>
    run === usual ? 'rule of thumb' : run === safer ? 'safer' : `#${runs.indexOf(run) + 1}`;
  const gain = usual ? usual.step_time_s / best.step_time_s - 1 : 0;
  return {
    subject: best,
    status: obstacleOf([best]),
    conclusion: `The best plan that fits ${formatCount(best.plan.gpus, 'GPU')} takes ` +
      `${formatTime(best.step_time_s)} a step, with ` +
      `${formatWholePlan(best.plan, { ...answer.space.fixed, ...best.settings })}.` +
      (answer.stopped ? ' The search was stopped early.' : '') +
      (gap > 0 ? ` No plan that was searched could save more than ${formatPercent(gap)}.` : '') +
      (gain > 0.0005 ? ` The rule of thumb takes ${formatPercent(gain)} longer.` : ''),
    body: [
      jobFigures(best),
      findingsSection([{ ...best, findings: [...answer.findings, ...best.findings] }]),
      section('Why it wins', '', element('p', 'prose', ...withWholeFlags(explanation)), columns(
        figure('Where the time goes', timeSplit(all, nameOf)), searchFrontier(answer))),
      section('The best plans', 'Each is named by its split, and by the choices in which they differ.',
        runsTable(all, [{ title: 'Place', value: nameOf },
          { title: 'Plan', value: planNamer(best.plan, all) }, slowerColumn(best, METRICS[0])], best),
        settingsFigure('The winner\'s settings', best)),
      frontierSection(answer), launchSection(answer), spaceSection(answer),
    ],
  };
}
