/* The page of a study of fabrics: what each price buys, and one design in full. */

const MOST_DESIGNS_NUMBERED = 12;

/** @param {Designs} study */
function designCharts({ designs, best, cheapest_per_token: thrifty, budget, job_count: jobs }) {
  const isAlone = jobs === 1;
  const price = { title: 'price of the fabric', format: formatLarge, tight: true };
  /** @param {(design: Design) => number | null} value @param {number} marked @param {string} mark */
  const seriesOf = (value, marked, mark) => {
    const points = designs.map((design, i) => ({
      x: design.fabric_price, y: value(design) ?? NaN, hollow: !design.within_budget,
      mark: i === marked ? `${i + 1}: ${mark}` : designs.length <= MOST_DESIGNS_NUMBERED ? `${i + 1}` : '',
      hint: [`Design ${i + 1}: ${design.name}`, `${formatNumber(design.fabric_price)} for a step ` +
        `${formatPercent(design.slowdown - 1)} longer than the fastest`],
    }));
    const heights = points.map(point => point.y);
    const limit = budget !== null && best + 1 < designs.length
      ? [guideLine('budget', [[budget, Math.min(...heights)], [budget, Math.max(...heights)]])] : [];
    return [...limit, { name: 'designs', colour: seriesColour(0), line: true, points }];
  };
  return columns(
    chart('Step time against price', price,
      isAlone ? { title: 'step time', format: formatTime, tight: true }
        : { title: 'steps, over those on the fastest', format: formatNumber, tight: true },
      seriesOf(design => isAlone ? design.step_time_s : design.slowdown, best, 'best')),
    chart('Cost of training, with the GPUs counted', price,
      { title: 'a billion tokens', format: formatNumber, tight: true },
      seriesOf(design => design.cost_per_billion_tokens, thrifty, 'least')));
}

/** @param {Design} design */
function designDetails(design) {
  const { topology, crossings, buys } = design;
  return element('div', 'stack',
    element('p', 'prose', buys && `Over the design before it, ${buys}. `, `Traffic: ${crossings}`),
    figure('Tiers', table(topology.tiers, [
      { title: 'Tier', value: tier => tier.name },
      { title: 'Nodes in a group', value: tier => tier.nodes, format: formatNumber },
      { title: 'Switches', value: tier => tier.switches, format: formatNumber },
      { title: 'Ports used', value: tier => tier.ports, format: formatNumber },
      { title: 'Uplinks', value: tier => tier.oversubscription, format: ratio => `${formatNumber(ratio)}:1` },
      { title: 'Carries', value: tier => tier.carries || 'nothing' },
    ])),
    figure('To buy', partsTable(design)),
    settingsFigure('Its settings', design));
}

/** @param {Page<Designs>} page @returns {Report} */
function designReport({ results: study }) {
  const { designs, best, conclusion, candidates, evaluated } = study;
  const chosen = designs[best];
  const nameOf = (/** @type {Entry} */ design) => `Design ${designs.findIndex(one => one === design) + 1}`;
  const planOf = (/** @type {Entry} */ { plan, settings = {} }) => formatWholePlan(plan, settings);
  const details = element('div', '', designDetails(chosen));
  const remarks = (/** @type {Design} */ design) => [design === chosen && 'best',
    design === designs[study.cheapest_per_token] && 'cheapest per token',
    !design.within_budget && 'over budget'].filter(Boolean).join(', ');
  return {
    subject: chosen,
    status: chosen.within_budget ? obstacleOf([chosen]) : { tone: 'error', word: 'over budget' },
    conclusion,
    basis: study.job_count > 1 ? [] : [`On design ${best + 1} the plan is ${planOf(chosen)}.`],
    body: [
      keyFigures([
        ['Fabric', formatMoney(chosen.fabric_price),
          study.illustrative_prices ? 'at illustrative prices' : 'at your prices'],
        ['Step', formatTime(chosen.step_time_s), formatPlan(chosen.plan)],
        ['Switches', formatNumber(chosen.topology.switches),
          `for ${formatCount(chosen.topology.gpus, 'GPU')}`],
        ['Optics', formatNumber(chosen.topology.optics), formatCount(chosen.topology.cables, 'cable')],
      ]),
      findingsSection([chosen]),
      section('What the money buys',
        `${formatNumber(candidates)} fabrics can be built. Each design is faster than every cheaper ` +
        `one, as far as ${formatCount(evaluated, 'simulation')} could show.`,
        designCharts(study),
        table(designs, [
          { title: 'Design', value: design => designs.indexOf(design) + 1, format: formatNumber },
          { title: 'Wiring, nodes in a group, uplinks', value: design => design.name },
          ...new Set(designs.map(planOf)).size > 1 ? [{ title: 'Plan', value: planOf }] : [],
          { title: 'Price', value: design => design.fabric_price, format: formatMoney },
          { title: 'Step', value: design => design.step_time_s, format: formatTime },
          { title: 'Longer by', value: design => design.slowdown - 1, format: formatPercent },
          { title: 'Per 1B tokens', value: design => design.cost_per_billion_tokens, format: formatMoney },
          { title: 'Remarks', value: remarks },
        ], design => design === chosen ? 'best' : ''),
        figure('Where the time goes', timeSplit(designs, nameOf))),
      section('Parts and traffic', '',
        element('div', 'controls', menu('Design', designs.map((design, i) => `${i + 1}: ${design.name}`),
          best, index => details.replaceChildren(designDetails(designs[index])))),
        details),
    ],
  };
}
