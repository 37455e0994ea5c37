/* The timeline: zooming, panning and details on hover. */

const LABELS_WIDTH = 76;
const DEEPEST_ZOOM = 1e5;

/** @param {{start: number, end: number}} span */
function formatSpan({ start, end }) {
  return `${formatTime(end - start)}, from ${formatTime(start, 5)}`;
}

/** The pass that a slice lies in, from its first kernel to its last, and then the slice itself.
 * @param {Row} row @param {Slice} slice @param {Record<string, Look>} looks */
function describePass({ passes }, slice, looks) {
  const parts = PASSES[slice.name[0]] ? passes.filter(({ name }) => name === slice.name) : [];
  const whole = parts.length > 0 && { start: parts[0].start, end: parts[parts.length - 1].end };
  if (!whole || slice.end <= whole.start || slice.start >= whole.end) return null;
  const isPart = slice.start > whole.start || slice.end < whole.end;
  return [`${PASSES[slice.name[0]].name} · ${slice.name}`, formatSpan(whole),
    isPart ? `Here: ${looks[slice.account].name} for ${formatTime(slice.end - slice.start)}` : ''];
}

/** @param {Layout} layout @param {Row} row @param {Slice} slice */
function describeSlice({ looks, stages, marks }, row, slice) {
  const { lane } = row;
  const [operation, bytes] = slice.name.split(' ');
  const what = lane.track
    ? `${slice.account}: ${operation}${bytes ? ` of ${formatBytes(Number(bytes))}` : ''}`
    : [sliceLook(slice, looks).name, slice.name].filter(Boolean).join(' · ');
  const lost = lane.track ? 'between transfers' : looks[slice.lostTo].name;
  return [
    ...(stages && describePass(row, slice, looks)) || [what, formatSpan(slice)],
    slice.lost > 0 ? `${formatTime(slice.lost)} of it is ${lost}` : '',
    stages ? `Stage ${lane.stage}, rank ${lane.rank}` : `Rank ${lane.rank}`,
    marks && marks.has(lane.rank) ? `${FAULT_MARK} ${marks.get(lane.rank)}` : '',
    lane.alike > 1 ? `Stands for ${formatNumber(lane.alike)} ranks: ${lane.ranks}` : '',
  ];
}

/** @param {Layout} layout @param {number} time @param {number} y @param {number} pixel Its span. */
function describeInstant(layout, time, y, pixel) {
  const { rows, loads } = layout;
  const holds = (/** @type {Row | LoadRow} */ row) => y >= row.top - 1 && y < row.top + row.height;
  const load = loads.find(holds);
  if (load) {
    return [`${load.tier.tier}: ${formatPercent(loadBetween(load, time, time + pixel))} load`,
      `Of the links in use, at ${formatTime(time, 5)}`,
      load.tier.has_fault ? `${FAULT_MARK} Some of its links are slow or down` : ''];
  }
  const row = rows.find(holds);
  const within = (/** @type {number} */ reach) =>
    row && row.slices.find(({ start, end }) => start - reach <= time && time < end + reach);
  const slice = within(0) || within(2 * pixel);
  return row && slice ? describeSlice(layout, row, slice) : [];
}

/** @param {Layout} layout */
function timelineLegend({ rows, looks: accounts }) {
  const looks = new Set();
  for (const { lane, slices } of rows) {
    for (const slice of lane.track ? slices.slice(0, 1) : slices) {
      looks.add(sliceLook(slice, accounts));
      if (!lane.track && slice.lost > 0) looks.add(accounts[slice.lostTo]);
    }
  }
  const all = [...Object.values(PASSES), ...Object.values(accounts)];
  return legend(all.filter(look => looks.has(look))
    .map(look => ({ ...look, name: look.name.replace(/exposed (.*)/, '$1 traffic') })));
}

/** `move` zooms by a factor about a share of the width, then pans by a share of it.
 * @param {HTMLCanvasElement} canvas @param {View} view
 * @param {(factor: number, about: number, pan: number) => void} move */
function steerTimeline(canvas, view, move) {
  const share = (/** @type {number} */ pixels) => pixels / (view.right - view.left);
  canvas.addEventListener('wheel', event => {
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    const factor = zooms ? Math.exp(-Math.max(Math.min(event.deltaY, 50), -50) / 100) : 1;
    move(factor, share(event.offsetX - view.left), share(event.deltaX));
  }, { passive: false });
  canvas.addEventListener('dblclick', event => move(3, share(event.offsetX - view.left), 0));
  let lastX = 0;
  canvas.addEventListener('pointerdown', event => {
    lastX = event.clientX;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener('pointermove', event => {
    if (canvas.hasPointerCapture(event.pointerId)) move(1, 0, share(lastX - event.clientX));
    lastX = event.clientX;
  });
  /** @type {Record<string, number[]>} */
  const keys = { '+': [2, 0], '=': [2, 0], '-': [0.5, 0], ArrowLeft: [1, -0.2], ArrowRight: [1, 0.2] };
  canvas.tabIndex = 0;
  canvas.addEventListener('keydown', event => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move(keys[event.key][0], 0.5, keys[event.key][1]);
  });
}

/** @param {HTMLCanvasElement} canvas @param {View} view @param {Layout} layout */
function paintCanvas(canvas, view, layout) {
  // Twice the pixels keep print sharp, but browsers refuse a very tall canvas.
  const density = Math.min(Math.max(devicePixelRatio, 2), 16000 / layout.height);
  canvas.width = view.right * density;
  canvas.height = layout.height * density;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(density, density);
  paintLanes(pen, view, layout);
}

/** @param {View} view @param {Layout} layout */
function timelineCanvas(view, layout) {
  const canvas = styled(element('canvas', ''), { height: `${layout.height}px` });
  canvas.setAttribute('aria-label',
    `What each ${layout.stages ? 'pipeline stage' : 'rank'} does through one step`);
  return withHint(canvas, ({ offsetX, offsetY }) => {
    const pixel = (view.to - view.from) / (view.right - view.left);
    const time = view.from + (offsetX - view.left) * pixel;
    return offsetX < view.left || time > layout.step ? [] : describeInstant(layout, time, offsetY, pixel);
  });
}

/** One above the other, on one axis that zooms and pans for all.
 * @param {Panel[]} panels */
function timelineFigure(panels) {
  const layouts = panels.map(layOutLanes);
  const step = Math.max(...panels.map(panel => panel.step));
  const range = element('output', 'screen');
  const view = { from: 0, to: step, left: LABELS_WIDTH, right: 1000 };
  const canvases = layouts.map(layout => timelineCanvas(view, layout));
  const paint = () => {
    view.right = Math.max(canvases[0].clientWidth, 2 * LABELS_WIDTH);
    canvases.forEach((canvas, i) => paintCanvas(canvas, view, layouts[i]));
    range.textContent = `${formatTime(view.to - view.from)} of ${formatTime(step)}` +
      (view.from > 0 ? `, from ${formatTime(view.from, 5)}` : '');
  };
  /** @param {number} factor @param {number} about @param {number} pan */
  const move = (factor, about, pan) => {
    const old = view.to - view.from;
    const span = Math.min(Math.max(old / factor, step / DEEPEST_ZOOM), step);
    view.from = Math.min(Math.max(view.from + (old - span) * about + span * pan, 0), step - span);
    const hasMoved = view.to !== view.from + span || span !== old;
    view.to = view.from + span;
    if (hasMoved) hideHint();
    paint();
  };
  for (const canvas of canvases) steerTimeline(canvas, view, move);
  new ResizeObserver(paint).observe(canvases[0]);
  const parts = layouts.flatMap((layout, i) =>
    [layout.title && element('h3', '', layout.title), canvases[i], timelineLegend(layout)]);
  return figure('', ...parts, element('div', 'controls',
    button('Zoom in', () => move(2, 0.5, 0)), button('Zoom out', () => move(0.5, 0.5, 0)),
    button('Whole step', () => move(0, 0, 0)), range,
    element('span', 'aside screen', 'Ctrl-scroll or double-click to zoom; drag to pan.')));
}

/** @param {Job} job */
function accountsOf({ plan }) {
  return isRecorded(plan) ? REPLAYED_ACCOUNTS : ACCOUNTS;
}

/** @param {Timeline} timeline @param {Run} run @param {number} index Of a job. @returns {Panel} */
function simulatedPanel(timeline, run, index) {
  const job = jobsOf(run)[index];
  return {
    timeline, job: index, step: job.step_time_s, stages: !isRecorded(job.plan), looks: accountsOf(job),
    marks: faultyRanks(run, index),
  };
}

/** How to read some panels.
 * @param {Panel[]} panels */
function timelineKey(panels) {
  const grain = Math.max(...panels.map(({ timeline }) => timeline.grain_ns)) / 1e9;
  return `Light grey is ${panels[0].looks.bubble.name}. Warm colours in a row are exposed ` +
    'communication; the thin lines under it are transfers in flight, hidden or not.' +
    (grain > 0 ? ` Spans under ${formatTime(grain)} may be merged with their neighbours.` : '');
}

/** A sentence, where a panel has a row for each of only some ranks.
 * @param {Panel} panel @param {number} count */
function ranksShown({ timeline, job, stages }, count) {
  const shown = sum(timeline.lanes.filter(lane => lane.job === job && lane.track === 0)
    .map(lane => lane.alike));
  return !stages && shown < count ? ` Of ${formatCount(count, 'rank')}, the rows show ${shown}.` : '';
}

/** @param {Timeline | undefined} timeline @param {Run} run */
function timelineSection(timeline, run) {
  if (!timeline) return null;
  const jobs = jobsOf(run);
  const panels = jobs.map((_, index) => simulatedPanel(timeline, run, index));
  const faults = faultsOf(run).length > 0
    ? ` ${FAULT_MARK} marks a rank with a fault, or a tier with links that are slow or down.` : '';
  return section('Timeline of one step',
    timelineKey(panels) + ranksShown(panels[0], jobs[0].plan.gpus) + faults,
    ...jobs.flatMap((job, index) => [jobs.length > 1 && element('h3', '', `Job ${job.name}`),
      timelineFigure([panels[index]])]));
}
