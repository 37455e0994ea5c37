/* Placements side by side. Each is a map of its cluster: a tile for each node, coloured by its group,
 * in boxes that hang from the tier above by stems as thick as their uplinks' load. */

/** What a colour can stand for, by dimension.
 * @type {Record<string, string>} */
const GROUP_NAMES = {
  ep: 'expert group', dp: 'pipeline stage', pp: 'pipeline', tp: 'tensor group', cp: 'context group',
  job: 'job',
};

/** @type {Record<string, Look>} */
const IDLE_NODES = {
  free: { name: 'free', colour: 'radial-gradient(circle, #7d8894 18%, #f4f6f8 24%)' },
  wanted: { name: 'would mend it', colour: `repeating-linear-gradient(45deg, ${ALARM} 0 2px, #fff 0 4px)` },
  busy: { name: 'not free', colour: '#c3cbd3' },
  idle: { name: 'idle', colour: '#e9edf1' },
};

/** @typedef {{node: Mapped, tile: HTMLElement, group: string}} Tile */

/** @param {Mapped} part @returns {Mapped[]} */
function nodesUnder(part) {
  return part.children ? part.children.flatMap(nodesUnder) : [part];
}

/** @param {Mapped} node */
function hasFault({ slowness, health }) {
  return slowness !== undefined || health !== undefined;
}

/** The first colours are for colour-blind readers; past those, neighbours differ by the golden angle.
 * @param {number} index */
function groupShade(index) {
  const colours = ['#1f6cb0', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#7b5aa6', '#f0e06a', '#1d3557'];
  const isDark = index < colours.length ? [0, 2, 5, 7].includes(index) : index % 2 === 0;
  return {
    background: colours[index] || `hsl(${137.5 * index}, 55%, ${isDark ? 36 : 68}%)`,
    color: isDark ? '#fff' : INK,
  };
}

/** Boxes go down to the lowest thin tier. Without one they are the groups under the top.
 * @param {Mapped} part @returns {boolean} */
function hasThinTierBelow({ children = [] }) {
  return children.some(child => (child.oversubscription || 1) > 1.05 || hasThinTierBelow(child));
}

/** @param {Mapped} part @param {Map<Mapped, Tile>} tiles */
function islandBox(part, tiles) {
  const nodes = nodesUnder(part);
  const tileOf = (/** @type {Mapped} */ node) => (/** @type {Tile} */ (tiles.get(node))).tile;
  const domains = [...groupBy(nodes, node => `${node.domain}`).values()];
  const inside = domains.length === nodes.length ? nodes.map(tileOf)
    : domains.map(domain => element('div', 'tiles', ...domain.map(tileOf)));
  return element('div', 'island', element('div', 'tiles', ...inside), element('small', '', part.name));
}

/** @param {Mapped} part */
function stem(part) {
  const { name, load, health } = part;
  const line = styled(element('i', ''), { width: `${2 + 34 * load}px`, background: loadColour(load) });
  return withHint(element('div', 'stem', line, load > 0 && element('span', '', formatLoad(load)),
    health !== undefined && element('span', 'fault', FAULT_MARK)),
    () => [`Uplinks of ${name}`, `The busiest carries ${formatPercent(load)} of its capacity over the step`,
      formatHealth(part)]);
}

/** @param {Mapped} part @param {Map<Mapped, Tile>} tiles @param {number} tile Its size in pixels.
 * @returns {HTMLElement} */
function tierBox(part, tiles, tile) {
  const children = part.children || [];
  if (!children[0].children) return islandBox(part, tiles);
  const ratio = children[0].oversubscription || 1;
  const limbs = element('div', '', ...children.map(child => element('div', 'limb', stem(child),
    hasThinTierBelow(child) ? tierBox(child, tiles, tile) : islandBox(child, tiles))));
  const across = Math.ceil(Math.sqrt(Math.max(...children.map(child => child.nodes)) / 2));
  const least = children.some(hasThinTierBelow) ? 230 : Math.max(across * (tile + 2) + 16, 44);
  limbs.style.setProperty('--least', `${least}px`);
  return element('div', 'tier', element('p', '', element('b', '', part.name),
    ratio > 1.05 && ` · ${formatNumber(ratio)}:1 oversubscribed`), limbs);
}

/** Returns the drawing, and a function that colours it by a dimension.
 * @param {Mapped} map @param {Job[]} jobs @param {Placements} page */
function nodeMap(map, jobs, { free, wanted, names = [] }) {
  const nodes = nodesUnder(map);
  const [isFree, isWanted] = [new Set(free), new Set(wanted)];
  const size = nodes.length <= 128 ? 21 : nodes.length <= 512 ? 12 : 6;
  const idleLook = (/** @type {Mapped} */ { number }) =>
    IDLE_NODES[!free ? 'idle' : isFree.has(number) ? 'free' : isWanted.has(number) ? 'wanted' : 'busy'];
  /** @type {Tile[]} */
  const all = nodes.map(node => ({
    node, group: '',
    tile: styled(element('span', hasFault(node) ? 'tile faulty' : 'tile'),
      { background: idleLook(node).colour }),
  }));
  const used = all.filter(({ node }) => node.job !== undefined)
    .sort((a, b) => Number(a.node.job) - Number(b.node.job) || a.node.rank - b.node.rank);
  const dimAllBut = (/** @type {string} */ group) =>
    used.forEach(other => other.tile.classList.toggle('dim', Boolean(group) && other.group !== group));
  for (const one of all) {
    const { node, tile } = one;
    tile.addEventListener('pointerenter', () => dimAllBut(one.group));
    tile.addEventListener('pointerleave', () => dimAllBut(''));
    withHint(tile, () => [names[node.number] || node.name,
      node.job === undefined ? idleLook(node).name : `From rank ${node.rank}; ${one.group}`,
      node.job !== undefined && jobs.length > 1 ? `Job ${jobs[node.job].name}` : '',
      `Busiest NIC ${formatPercent(node.load)}, NVLink ${formatPercent(node.nvlink)}`,
      formatSlowness(node.slowness), formatHealth(node)]);
  }
  const drawing = tierBox(map, new Map(all.map(one => [one.node, one])), size);
  drawing.style.setProperty('--tile', `${size}px`);
  const paint = (/** @type {string} */ dimension) =>
    [...groupBy(used, ({ node }) => `${node.job} ${node.groups[dimension]}`).values()]
      .forEach((members, index) => members.forEach(one => {
        one.group = `${GROUP_NAMES[dimension]} ${index}`;
        styled(one.tile, groupShade(index)).textContent = size > 20 ? `${index}` : '';
      }));
  return { drawing, paint };
}

/** Those that join nodes in some job: first the one whose waiting differs most between the runs.
 * @param {Job[]} jobs @param {Mapped[]} maps */
function colourChoices(jobs, maps) {
  const joinsNodes = (/** @type {string} */ dimension) => maps.some(map => {
    const used = nodesUnder(map).filter(node => node.job !== undefined);
    const groups = new Set(used.map(node => `${node.job} ${node.groups[dimension]}`)).size;
    return groups > 1 && groups < used.length;
  });
  const range = (/** @type {string} */ dimension) => {
    const times = jobs.map(job => job.time_s[dimension] || 0);
    return Math.max(...times) - Math.min(...times);
  };
  const choices = Object.keys(GROUP_NAMES).filter(joinsNodes).sort((a, b) => range(b) - range(a));
  return choices.length > 0 ? choices : ['job'];
}

/** @param {Placements} page @param {Run[]} runs @param {string[]} titles One for each run. */
function placementsSection(page, runs, titles) {
  const { placements = [], free, wanted = [] } = page;
  const drawn = placements.map(({ run, map, fabric }) => map ? nodeMap(map, jobsOf(runs[run]), page)
    : { drawing: element('div', 'branch', switchBox(fabric, jobsOf(runs[run]))), paint: () => {} });
  const maps = placements.flatMap(({ map }) => map ? [map] : []);
  const choices = colourChoices(placements.flatMap(({ run }) => jobsOf(runs[run])), maps);
  const paintAll = (/** @type {number} */ index) => drawn.forEach(({ paint }) => paint(choices[index]));
  paintAll(0);
  const sides = columns(...placements.map(({ run, crossings }, index) => {
    const jobs = jobsOf(runs[run]);
    return element('figure', '',
      element('h3', '', titles[run],
        element('b', '', jobs.map(job => formatTime(job.step_time_s)).join(' / '))),
      drawn[index].drawing, !free && faultsLine(runs[run]),
      ...crossings.map((text, job) =>
        element('p', 'aside', jobs.length > 1 && element('b', '', `${jobs[job].name}: `), text)));
  }));
  sides.classList.add('placements');
  const idle = free ? [IDLE_NODES.free, IDLE_NODES.busy, ...wanted.length ? [IDLE_NODES.wanted] : []] : [];
  const left = runs.length - placements.length;
  return placements.length > 0 && section('Placement and link load',
    (maps.length ? 'Each square is a node, coloured by the group of its first rank. ' : '') +
    'Each stem is the busiest uplink of its box, with its mean load over the step.' +
    (maps.flatMap(nodesUnder).some(hasFault) ? ' A ringed node has a slow GPU, or a NIC that is slow or down.'
      : '') +
    (left > 0 && !free ? ` ${formatCount(left, 'scenario')} not drawn.` : ''),
    maps.length > 0 && element('div', 'controls',
      menu('Colour by', choices.map(choice => GROUP_NAMES[choice]), 0, paintAll)),
    sides, legend([...maps.length ? idle : [], ...loadLooks()]));
}
