/* Points and lines on two axes, in SVG. */

/** @typedef {{x: number, y: number, hint: string[], mark?: string, hollow?: boolean}} Point */
/** A `guide` is a dashed line without points.
 * @typedef {Look & {points: Point[], line?: boolean, guide?: boolean}} Series */
/** `log` is the base of a logarithmic axis; a linear one starts at zero unless it is `tight`. Across
 * a chart, the `named` values get ticks before round ones do, in order, as far as there is room.
 * @typedef {{title: string, format: (v: number) => string, log?: number, tight?: boolean,
 *   named?: number[]}} Axis */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */

const PLOT = { width: 520, height: 320, left: 58, right: 506, top: 26, bottom: 278 };

/** The room that text needs on a phone, where it is largest against the plot. */
const LETTER = { width: 10.5, height: 17 };
const LEAST_TICK_GAP = 52;
const DOT_REACH = 5;

/** Where a mark may lie from its point, across and down, the best first. */
const MARK_SIDES = [[1, -1], [-1, -1], [0, -1], [0, 1], [1, 1], [-1, 1], [1, 0], [-1, 0]];

/** @param {string} tag @param {Record<string, string | number>} attributes @param {string} [text] */
function shape(tag, attributes, text) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  if (text) made.textContent = text;
  return made;
}

/** The least of 1, 2 and 5 times a power of ten that reaches `rough`.
 * @param {number} rough */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find(factor => factor * power >= rough) || 10);
}

/** Round values that span `values`.
 * @param {Axis} axis @param {number[]} values */
function axisTicks({ log, tight }, values) {
  const warp = (/** @type {number} */ value) => log ? Math.log2(value) / Math.log2(log) : value;
  const least = warp(values.reduce((a, b) => Math.min(a, b), log || tight ? Infinity : 0));
  const most = warp(values.reduce((a, b) => Math.max(a, b)));
  const span = most - least || Math.abs(most) || 1;
  const step = log ? Math.ceil(span / 7) : roundStep(span / 6);
  const first = Math.floor(least / step);
  const count = Math.max(Math.ceil(most / step - 1e-9) - first, 1) + 1;
  return Array.from({ length: count }, (_, i) => (first + i) * step)
    .map(tick => log ? log ** tick : tick);
}

/** The axis's own format, with the decimals of the step between ticks if it would round any of them.
 * @param {Axis} axis @param {number[]} ticks @returns {(tick: number) => string} */
function tickFormat({ format, log }, ticks) {
  const numeral = /\d[\d,.]*/;
  const step = ticks[1] - ticks[0];
  const shown = (/** @type {number} */ tick) => Number(`${format(tick).match(numeral)}`.replace(/,/g, ''));
  // What a 1 in the tick's label stands for, such as 0.01 in a percentage.
  const unit = (/** @type {number} */ tick) => 10 ** Math.round(Math.log10(Math.abs(tick) / shown(tick)));
  const isRounded = (/** @type {number} */ tick) =>
    Math.abs(shown(tick) * unit(tick) - Math.abs(tick)) > step / 100;
  if (log || !ticks.some(isRounded)) return format;
  return tick => {
    if (!shown(tick)) return format(tick);
    const digits = Math.min(Math.max(Math.ceil(Math.log10(unit(tick) / step) - 0.01), 0), 20);
    return format(tick).replace(numeral, (Math.abs(tick) / unit(tick))
      .toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits }));
  };
}

/** The named values that have room, and the round ones that are clear of them.
 * @param {Axis} axis @param {number[]} round @param {(value: number) => number} place */
function withNamedTicks({ named = [] }, round, place) {
  /** @type {number[]} */
  const kept = [];
  const isClear = (/** @type {number} */ value) =>
    kept.every(other => Math.abs(place(value) - place(other)) >= LEAST_TICK_GAP);
  for (const value of named) if (isClear(value)) kept.push(value);
  return [...kept, ...round.filter(isClear)].sort((a, b) => a - b);
}

/** @param {Axis} axis @param {number[]} ticks @param {number} from @param {number} to */
function axisScale(axis, ticks, from, to) {
  const warp = axis.log ? Math.log : Number;
  const [least, most] = [warp(ticks[0]), warp(ticks[ticks.length - 1])];
  return (/** @type {number} */ value) =>
    from + (to - from) * (warp(value) - least) / (most - least);
}

/** Draws the axes, and returns where a point goes.
 * @param {Element} svg @param {Axis} across @param {Axis} up @param {Point[]} points */
function drawAxes(svg, across, up, points) {
  const { left, right, top, bottom } = PLOT;
  const xTicks = axisTicks(across, points.map(point => point.x));
  const yTicks = axisTicks(up, points.map(point => point.y));
  const x = axisScale(across, xTicks, left, right);
  const y = axisScale(up, yTicks, bottom, top);
  const [xFormat, yFormat] = [tickFormat(across, xTicks), tickFormat(up, yTicks)];
  for (const tick of withNamedTicks(across, xTicks, x)) {
    svg.append(shape('line', { class: 'grid', x1: x(tick), x2: x(tick), y1: top, y2: bottom }),
      shape('text', { x: x(tick), y: bottom + 17, 'text-anchor': 'middle' }, xFormat(tick)));
  }
  for (const tick of yTicks) {
    svg.append(shape('line', { class: 'grid', x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      shape('text', { x: left - 7, y: y(tick) + 4, 'text-anchor': 'end' }, yFormat(tick)));
  }
  svg.append(shape('text', { x: right, y: bottom + 36, 'text-anchor': 'end' }, `${across.title} →`),
    shape('text', { x: 0, y: 11 }, `↑ ${up.title}`));
  return (/** @type {Point} */ point) => [x(point.x), y(point.y)];
}

/** The area that two boxes share. Each is given by its centre.
 * @param {Box} a @param {Box} b */
function overlap(a, b) {
  const shared = (/** @type {'x' | 'y'} */ at, /** @type {'width' | 'height'} */ size) =>
    Math.max(Math.min((a[size] + b[size]) / 2 - Math.abs(a[at] - b[at]), a[size], b[size]), 0);
  return shared('x', 'width') * shared('y', 'height');
}

/** Puts each mark, the longest first, on the side of its point where it hides least.
 * @param {Series[]} all @param {(point: Point) => number[]} place
 * @returns {Map<Point, Record<string, string | number>>} The attributes of each mark's text. */
function placeMarks(all, place) {
  const { left, right, bottom } = PLOT;
  const room = { x: (left + right) / 2, y: bottom / 2, width: right - left, height: bottom };
  const taken = all.flatMap(series => series.guide ? [] : series.points).map(place)
    .map(([x, y]) => ({ x, y, width: 2 * DOT_REACH, height: 2 * DOT_REACH }));
  const lengthOf = (/** @type {Point} */ { mark = '' }) => mark.length;
  const marked = all.flatMap(series => series.points).filter(lengthOf);
  return new Map(marked.sort((a, b) => lengthOf(b) - lengthOf(a)).map(point => {
    const [x, y] = place(point);
    const [width, height] = [lengthOf(point) * LETTER.width, LETTER.height];
    const boxes = MARK_SIDES.map(([side, down]) => ({
      x: x + side * (DOT_REACH + 2 + width / 2), y: y + down * (DOT_REACH + height / 2), width, height, side,
    }));
    const best = leastBy(boxes, box => Math.round(
      width * height - overlap(box, room) + sum(taken.map(other => overlap(box, other)))));
    taken.push(best);
    return [point, {
      x: best.x - best.side * width / 2, y: best.y, 'dominant-baseline': 'central',
      'text-anchor': ['end', 'middle', 'start'][best.side + 1],
    }];
  }));
}

/** @param {Element} svg @param {Series} series @param {(point: Point) => number[]} place
 * @param {ReturnType<typeof placeMarks>} marks */
function drawSeries(svg, { points, colour, line, guide }, place, marks) {
  if (line || guide) {
    svg.append(shape('polyline', {
      points: points.map(place).join(' '), fill: 'none', stroke: colour,
      class: guide ? 'guide' : '', 'stroke-width': guide ? 1 : 2,
    }));
  }
  for (const point of points) {
    const [cx, cy] = place(point);
    const fill = point.hollow ? '#fff' : colour;
    const r = points.length > 100 ? 2.5 : 4;
    const dot = shape('circle', { cx, cy, r, fill, stroke: colour, 'stroke-width': 1.5 });
    if (!guide) svg.append(withHint(dot, () => point.hint));
    if (point.mark) svg.append(shape('text', { class: 'mark', ...marks.get(point) }, point.mark));
  }
}

/** Points that an axis cannot show are left out.
 * @param {string} title @param {Axis} across @param {Axis} up @param {Series[]} offered */
function chart(title, across, up, offered) {
  const canShow = (/** @type {Axis} */ axis, /** @type {number} */ value) =>
    Number.isFinite(value) && (!axis.log || value > 0);
  const all = offered.map(series => ({
    ...series, points: series.points.filter(({ x, y }) => canShow(across, x) && canShow(up, y)),
  })).filter(series => series.points.length > 0);
  const named = all.filter(series => !series.guide);
  if (named.length === 0) return null;
  const svg = shape('svg',
    { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: 'img', 'aria-label': title });
  const place = drawAxes(svg, across, up, all.flatMap(series => series.points));
  const marks = placeMarks(all, place);
  for (const series of all) drawSeries(svg, series, place, marks);
  return figure(title, svg, named.length > 1 && legend(named));
}

/** A dashed line, named at its end.
 * @param {string} name @param {number[][]} path */
function guideLine(name, path) {
  const points = path.map(([x, y], i) => ({ x, y, hint: [], mark: i === path.length - 1 ? name : '' }));
  return { name, colour: SOFT, guide: true, points };
}
