/* The page of one collective over a range of sizes. */

/** @typedef {{bytes: number, time_s: number, algbw_gb_s: number, busbw_gb_s: number,
 *   algorithm: string, protocol: string | null}} Size */

/** A colour for each algorithm, so that the switches between them show.
 * @param {Size[]} sizes @param {(size: Size) => number} value @returns {Series[]} */
function algorithmSeries(sizes, value) {
  const method = (/** @type {Size} */ size) =>
    [size.algorithm, size.protocol].filter(Boolean).join(' / ');
  const pointOf = (/** @type {Size} */ size) => ({
    x: size.bytes, y: value(size),
    hint: [`${formatBinary(size.bytes)}, ${method(size)}`, formatTime(size.time_s),
      `${formatNumber(size.busbw_gb_s)} GB/s of bus bandwidth`],
  });
  return [
    { name: '', colour: FAINT, guide: true, points: sizes.map(pointOf) },
    ...[...groupBy(sizes, method)].map(([name, own], index) =>
      ({ name, colour: seriesColour(index), points: own.map(pointOf) })),
  ];
}

/** @param {Page<{op: string, ranks: number, groups: number, rows: Size[]} & Run>} page
 * @returns {Report} */
function collectiveReport({ results }) {
  const { op, ranks, groups, rows } = results;
  const best = leastBy(rows, size => -size.busbw_gb_s);
  const half = rows.find(size => size.busbw_gb_s >= best.busbw_gb_s / 2) || best;
  const across = { title: 'message size', format: formatBinary, log: 2 };
  const peak = `${formatNumber(best.busbw_gb_s)} GB/s`;
  return {
    subject: { resolved: results.resolved, model: { name: op } },
    conclusion: `${op} over ${formatCount(ranks, 'rank')}` +
      `${groups > 1 ? `, in ${formatNumber(groups)} groups at once,` : ''} reaches ${peak} of ` +
      `bus bandwidth, at ${formatBinary(best.bytes)}.`,
    body: [
      keyFigures(rows.length === 1 ? [
        ['Bus bandwidth', peak, `by ${best.algorithm}`],
        ['Time', formatTime(best.time_s), `for ${formatBinary(best.bytes)}`],
      ] : [
        ['Peak bus bandwidth', peak, `by ${best.algorithm}`],
        ['Half of that from', formatBinary(half.bytes), `in ${formatTime(half.time_s)}`],
        ['The smallest message takes', formatTime(rows[0].time_s), formatBinary(rows[0].bytes)],
      ]),
      rows.length > 1 && section('By message size', '', columns(
        chart('Bus bandwidth', across, { title: 'GB/s', format: formatNumber },
          algorithmSeries(rows, size => size.busbw_gb_s)),
        chart('Time', across, { title: 'time', format: formatTime, log: 10 },
          algorithmSeries(rows, size => size.time_s)))),
      section('Every size', 'Sizes and bandwidths are as nccl-tests defines them.', table(rows, [
        { title: 'Size', value: size => size.bytes, format: formatBinary },
        { title: 'Time', value: size => size.time_s, format: formatTime },
        { title: 'Algorithm GB/s', value: size => size.algbw_gb_s, format: formatNumber },
        { title: 'Bus GB/s', value: size => size.busbw_gb_s, format: formatNumber },
        { title: 'Algorithm', value: size => size.algorithm },
        { title: 'Protocol', value: size => size.protocol },
      ])),
    ],
  };
}
