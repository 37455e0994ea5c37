/* The fabric as nested boxes, each hanging from the switches above it by its busiest uplink. */

/** @param {Job[]} jobs @param {number} job @param {number} stage */
function stageShade(jobs, job, stage) {
  const hues = [208, 40, 165, 325, 265, 15];
  const stages = jobs[job].plan.pp;
  return shade(stages > 1 ? 0.1 + 0.9 * stage / (stages - 1) : 0.4, hues[job % hues.length]);
}

/** @param {number} load */
function formatLoad(load) {
  return load > 0 && load < 0.005 ? '<1%' : `${Math.round(100 * load)}%`;
}

function loadLooks() {
  return [0, 0.1, 0.5, 1].map(load =>
    ({ name: load ? `${100 * load}% load` : 'unused link', colour: loadColour(load) }));
}

/** @param {Fabric} part */
function repeats({ count = 1 }) {
  return count > 1 ? ` ×${formatNumber(count)}` : '';
}

/** @param {Fabric} node @param {Job[]} jobs */
function nodeBox(node, jobs) {
  const gpus = node.gpus.map(([job, stage, rank, slowness]) => {
    const idle = job === undefined;
    const isStaged = !idle && !isRecorded(jobs[job].plan);
    const cell = idle ? element('span', '') : slowness ? element('span', 'faulty', FAULT_MARK)
      : styled(element('span', '', isStaged && `${stage}`), stageShade(jobs, job, stage));
    return withHint(cell, () => [
      node.name + (repeats(node) && `, and ${formatNumber(Number(node.count) - 1)} like it here`),
      idle ? 'Idle GPU' : `Rank ${rank}${isStaged ? `, stage ${stage}` : ''}`,
      !idle && jobs.length > 1 ? `Job ${jobs[job].name}` : '', formatSlowness(slowness),
      `Busiest NIC ${formatPercent(node.load)}, NVLink ${formatPercent(node.nvlink)}`,
    ]);
  });
  const across = Math.min(gpus.length, gpus.length > 16 ? 8 : 4);
  return styled(element('div', repeats(node) ? 'node repeated' : 'node', ...gpus),
    { gridTemplateColumns: `repeat(${across}, auto)` });
}

/** @param {Fabric} part @param {Job[]} jobs @returns {HTMLElement} */
function switchBox(part, jobs) {
  return element('div', repeats(part) ? 'switch repeated' : 'switch',
    element('p', '', element('b', '', part.name + repeats(part)),
      ` · ${formatCount(part.nodes, 'node')}`,
      formatHealth(part) && element('b', 'fault', ` ${formatHealth(part)}`)),
    element('div', '', ...(part.children || []).map(child => fabricBranch(child, jobs)),
      part.omitted > 0 && element('p', 'aside', `and ${formatNumber(part.omitted)} no busier`)));
}

/** @param {Fabric} part @param {Job[]} jobs */
function fabricBranch(part, jobs) {
  const ratio = part.oversubscription || 1;
  const load = formatLoad(part.load);
  const uplink = withHint(
    styled(element('div', 'uplink', load + (ratio > 1 ? ` · ${formatNumber(ratio)}:1` : '')),
      { borderColor: loadColour(part.load) }),
    () => [`${part.children ? 'Uplinks' : 'NICs'} of ${part.name}`,
      `The busiest carries ${formatPercent(part.load)} of its capacity over the step`]);
  return part.children ? element('div', 'branch', uplink, switchBox(part, jobs))
    : element('div', 'branch', uplink, nodeBox(part, jobs),
      element('small', '', part.name + repeats(part)),
      ...[formatSlowness(part.slowness), formatHealth(part)].map(text =>
        text && element('small', 'fault', text)));
}

/** @param {Fabric | undefined} fabric @param {Job[]} jobs */
function fabricSection(fabric, jobs) {
  if (!fabric) return null;
  const owners = jobs.length < 2 ? [] : jobs.map((job, index) =>
    ({ name: `job ${job.name}`, colour: stageShade(jobs, index, 0).background }));
  const [numbered, alike] = jobs.every(job => isRecorded(job.plan))
    ? ['', 'load'] : [', numbered by its pipeline stage', 'stages and load'];
  return section('Placement and link load',
    `Each square is a GPU${numbered}. Each stem is the busiest link upwards, with its mean load over ` +
    `the step. Parts with the same ${alike} are drawn once, with ×.`,
    figure('', element('div', 'branch', switchBox(fabric, jobs)), legend([...owners, ...loadLooks()])));
}
