/* What an option of a capacity study spends its time and money on, and what there is to buy. */

/** @type {Record<string, Look>} */
const CALENDAR_PARTS = {
  training: { name: 'training', colour: '#3b7ab5' },
  checkpoints: { name: 'checkpoints', colour: '#79c2b4' },
  lost_work: { name: 'lost work', colour: '#eda820' },
  restarts: { name: 'restarts', colour: '#d55e00' },
  waiting: { name: 'waiting for a node', colour: '#4d4d4d' },
};

/** @type {Record<string, Look>} */
const COST_PARTS = {
  gpus: { name: 'GPUs', colour: '#3b7ab5' },
  fabric: { name: 'fabric', colour: '#eda820' },
  energy: { name: 'energy', colour: '#79c2b4' },
};

/** @param {Pick<Design, 'parts' | 'fabric_price'>} fabric */
function partsTable({ parts, fabric_price: price }) {
  const total = { name: 'all', count: null, each: null, price };
  return table([...Object.values(parts).filter(part => part.count > 0), total], [
    { title: 'Part', value: part => part.name },
    { title: 'Count', value: part => part.count, format: count => formatWhole(Math.ceil(count)) },
    { title: 'Each', value: part => part.each, format: formatMoney },
    { title: 'Price', value: part => part.price, format: formatMoney },
  ], part => part === total ? 'total' : '');
}

/** A format with one unit for a whole column: that of its shortest time, but not minutes beside half a day.
 * @param {number[]} column In days. @returns {(days: number) => string} */
function calendarFormat(column) {
  const longest = Math.max(...column);
  const [size, unit] = calendarUnit(Math.max(Math.min(...column), longest < 0.5 ? 0 : 2 / 24));
  if (longest < 2 * size) return days => `${formatNumber(days * DAY_S)} s`;
  const tenths = { minimumFractionDigits: 1, maximumFractionDigits: 1 };
  return days => `${days / size < 0.05 ? '<0.1' : (days / size).toLocaleString('en-US', tenths)} ${unit}`;
}

/** @param {Operated & Pick<Sized, 'days'>} job */
function calendarTable({ time_shares: shares, days, operations }) {
  const long = (/** @type {number} */ seconds) => formatDays(seconds / DAY_S);
  /** @type {Record<string, string>} */
  const remarks = {
    training: `${formatCount(operations.steps, 'step')} in ${formatDays(shares.training * days.mean)}`,
    checkpoints: `one every ${long(operations.checkpoint_interval_s)}`,
    lost_work: `${operations.failures.toFixed(2)} failures` +
      (operations.job_mtbf_s ? `, one every ${long(operations.job_mtbf_s)}` : ''),
    restarts: [`each ${long(operations.restart_time_s)}`, `rendezvous ${formatTime(operations.rendezvous_s)}`,
      ...operations.broadcast_s ? [`broadcast ${formatTime(operations.broadcast_s)}`] : [],
    ].map(term => term.replace(/ /g, '\u00a0')).join(' + '),
  };
  const keys = Object.keys(CALENDAR_PARTS).filter(key => shares[key] > 0);
  const daysOf = (/** @type {string} */ key) => shares[key] * days.mean;
  return table(keys, [
    { title: 'Spent on', value: key => CALENDAR_PARTS[key].name },
    { title: 'Time', value: daysOf, format: calendarFormat(keys.map(daysOf)) },
    { title: 'Share', value: key => shares[key], format: formatPercent },
    { title: 'From', value: key => remarks[key] },
  ]);
}

/** @param {Alternative} option */
function costTable(option) {
  const { costs, cost, fabric_share: share } = option;
  /** @type {Record<string, string>} */
  const remarks = {
    gpus: `${formatWhole(option.gpu_hours)} GPU-hours at ${formatMoney(option.gpu_hour_price)}`,
    fabric: `depreciation while ${option.jobs ? 'each' : 'the'} job runs, on ` +
      `${share < 1 ? `${formatPercent(share)} of ` : ''}the fabric's price of ` +
      formatMoney(option.fabric_price),
    energy: `${formatEnergy(option.energy_kwh)} at ${formatPower(option.power_w)}`,
  };
  const rows = Object.entries(COST_PARTS).map(([key, { name }]) =>
    ({ name, amount: costs[key], remark: remarks[key] }));
  const total = { name: 'all', amount: cost, remark: '' };
  return table([...rows, total], [
    { title: 'Spent\u00a0on', value: row => row.name },
    { title: 'Cost', value: row => row.amount, format: formatMoney },
    { title: 'From', value: row => row.remark },
  ], row => row === total ? 'total' : '');
}

/** @param {Alternative} option @param {string} prices */
function optionBill(option, prices) {
  const calendars = (option.jobs || [option]).map(job =>
    figure(`Time${option.jobs ? ` of job ${job.name}` : ''}, on average`, calendarTable(job)));
  return columns(...calendars, figure(`Cost, at ${prices}`, costTable(option)),
    option.topology.tiers.length > 0 && figure(
      `The fabric to build${option.planes > 1 ? `, in ${option.planes} planes` : ''}`,
      table(option.topology.tiers, [
        { title: 'Tier', value: tier => tier.name },
        { title: 'Switches', value: tier => tier.switches, format: formatNumber },
        { title: 'Ports used', value: tier => tier.ports, format: formatNumber },
        { title: 'Cables', value: tier => tier.cables, format: formatNumber },
        { title: 'Optics', value: tier => tier.optics, format: formatNumber },
      ])),
    figure(`The parts to buy, at ${prices}`, partsTable(option)));
}

/** One option in full, at first the leader, and then all of them side by side.
 * @param {Alternative[]} options @param {Alternative} leader @param {string} prices */
function billSections(options, leader, prices) {
  const bill = element('div', '', optionBill(leader, prices));
  const isChoice = options.length > 1;
  return [
    section('Where the time and the money go', isChoice ? '' : `On ${sizeName(leader)}.`,
      isChoice && element('div', 'controls', menu('On', options.map(sizeName), options.indexOf(leader),
        index => bill.replaceChildren(optionBill(options[index], prices)))), bill),
    isChoice && section('The cost of each option', `At ${prices}.`,
      stackedBars(options.map(option => ({ name: sizeName(option), parts: option.costs })), COST_PARTS,
        formatMoney),
      table(options, [
        ...optionColumns(options),
        ...Object.entries(COST_PARTS).map(([key, { name }]) => ({
          title: `Cost of ${name}`, format: formatMoney,
          value: (/** @type {Alternative} */ option) => option.costs[key],
        })),
        { title: 'All', value: option => option.cost, format: formatMoney },
        { title: 'Energy', value: option => option.energy_kwh, format: formatEnergy },
        { title: 'Fabric, to buy', value: option => option.fabric_price, format: formatMoney },
      ], option => option === leader ? 'best' : '')),
  ];
}
