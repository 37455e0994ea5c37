/* The page of a job placed on free nodes. */

/** @param {Placing['fragmentation']} fragmentation */
function fragmentationSection({ conclusion, mends }) {
  return section('Fragmentation', '', element('p', 'prose', conclusion),
    mends.length > 0 && table(mends, [
      { title: 'More nodes', value: mend => mend.count, format: formatNumber },
      { title: 'Step', value: mend => mend.step_time_s, format: formatTime },
      { title: 'Where', value: mend => mend.where },
      { title: 'Such as', value: mend => mend.nodes },
    ]));
}

/** @param {Page<Placing>} page @returns {Report} */
function placeReport(page) {
  const run = page.results;
  const { baseline, placing, fragmentation, nodes } = run;
  // The page shows the nodes by themselves.
  const resolved = Object.fromEntries(Object.entries(run.resolved || {})
    .filter(([path]) => !path.endsWith('placement.nodes')));
  const titles = ['The first free nodes', 'As placed'];
  const sides = [baseline, run].flatMap((side, index) =>
    ran(side) ? [{ ...side, ...jobsOf(side)[placing.job], name: titles[index] }] : []);
  const [before, after] = [sides[0], sides[sides.length - 1]];
  return {
    subject: run,
    status: obstacleOf([after]),
    conclusion: placing.conclusion,
    basis: [`The plan is ${formatJobPlan({ ...run, resolved }, jobsOf(run)[placing.job])}.`],
    body: [
      keyFigures([
        ['Step time', formatTime(after.step_time_s), `on ${formatCount(nodes.length, 'node')}`],
        ...placing.gain === null ? [] : [['On the first free nodes', formatTime(before.step_time_s),
          `placing gains ${formatPercent(placing.gain)} in throughput`]],
        ['With every node free', formatTime(fragmentation.unfragmented.step_time_s),
          `fragmentation costs ${formatPercent(fragmentation.cost)}`],
      ]),
      placementsSection(page, [baseline, run], titles),
      section('Where the time goes', '', timeSplit(sides, side => String(side.name))),
      fragmentationSection(fragmentation),
      section('To launch it', '', figure('The file hostfile', codeBlock(nodes.join('\n'))),
        placing.commands && figure('In its order', codeBlock(placing.commands)),
        settingsFigure('Its settings', run)),
      findingsSection([{ ...after, findings: [...placing.findings, ...after.findings] }]),
    ],
  };
}
