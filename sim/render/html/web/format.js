/* Numbers as people read them. */

const DAY_S = 86400;

/** @param {number} value @param {number} [digits] */
function formatNumber(value, digits = 3) {
  const options = Math.abs(value) >= 10 ** digits
    ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return value.toLocaleString('en-US', options);
}

/** @param {number} value @param {[number, string][]} units The largest first. */
function formatInUnits(value, units, digits = 3) {
  const [size, name] = units.find(([least]) => Math.abs(value) >= least) || units[units.length - 1];
  return formatNumber(value / size, digits) + name;
}

/** @param {number} seconds */
function formatTime(seconds, digits = Math.abs(seconds) >= 1 ? 4 : 3) {
  if (seconds === 0) return '0';
  return formatInUnits(seconds, [[1, ' s'], [1e-3, ' ms'], [1e-6, ' µs'], [1e-9, ' ns']], digits);
}

/** The unit that the terminal says a long time in, as its length in days and its name.
 * @param {number} days @returns {[number, string]} */
function calendarUnit(days) {
  return days >= 2 ? [1, 'days'] : days >= 2 / 24 ? [1 / 24, 'hours'] : [60 / DAY_S, 'minutes'];
}

/** @param {number} days */
function formatDays(days) {
  const [size, name] = calendarUnit(days);
  return days < 2 * size ? formatTime(days * DAY_S)
    : `${(days / size).toLocaleString('en-US', { maximumFractionDigits: 1 })} ${name}`;
}

/** To the cent under 100, as in the terminal.
 * @param {number} amount */
function formatMoney(amount) {
  return amount < 100 ? amount.toFixed(2) : formatWhole(amount);
}

/** @param {number} value */
function formatWhole(value) {
  return Math.round(value).toLocaleString('en-US');
}

/** @param {number} watts */
function formatPower(watts) {
  return formatInUnits(watts, [[1e9, ' GW'], [1e6, ' MW'], [1e3, ' kW'], [1, ' W']]);
}

/** @param {number} kwh */
function formatEnergy(kwh) {
  return formatInUnits(kwh, [[1e6, ' GWh'], [1e3, ' MWh'], [1, ' kWh'], [1e-3, ' Wh']]);
}

/** @param {number} bytes */
function formatBytes(bytes) {
  return formatInUnits(bytes, [[1e12, ' TB'], [1e9, ' GB'], [1e6, ' MB'], [1e3, ' kB'], [1, ' B']]);
}

/** @param {number} bytes */
function formatBinary(bytes) {
  return formatInUnits(bytes, [[2 ** 30, ' GiB'], [2 ** 20, ' MiB'], [1024, ' KiB'], [1, ' B']]);
}

/** @param {number} count */
function formatLarge(count) {
  return formatInUnits(count, [[1e12, 'T'], [1e9, 'B'], [1e6, 'M'], [1e3, 'k'], [1, '']]);
}

/** @param {number} gib */
function formatGib(gib) {
  return `${formatNumber(gib)} GiB`;
}

/** @param {number} share */
function formatPercent(share) {
  return `${(100 * share).toFixed(1)}%`;
}

/** @param {number} value @param {(size: number) => string} [format] */
function formatSigned(value, format = formatPercent) {
  return (value < 0 ? '−' : '+') + format(Math.abs(value));
}

/** @param {number} count @param {string} noun */
function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Rising numbers, as in "0-7, 12".
 * @param {number[]} ranks */
function formatRanks(ranks) {
  return ranks.map((rank, i) => {
    if (ranks[i - 1] !== rank - 1) return i ? `, ${rank}` : `${rank}`;
    return ranks[i + 1] === rank + 1 ? '' : `-${rank}`;
  }).join('');
}
