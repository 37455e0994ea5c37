/* A timeline's data, unpacked into rows, and their painting on a canvas. Times are in seconds. */

/** `lost` is the time merged into a slice that is not of its kind.
 * @typedef {{start: number, end: number, account: string, name: string, lost: number,
 *   lostTo: string}} Slice */
/** A band of the canvas that holds a rank's work, or its transfers in one dimension.
 * @typedef {{top: number, height: number, lane: Lane, slices: Slice[], passes: Slice[]}} Row */
/** @typedef {{top: number, height: number, tier: TierLoad, start: number, bin: number}} LoadRow */
/** One job's step. Only a simulated plan has `stages`. `marks` say what is wrong at some ranks.
 * @typedef {{timeline: Timeline, job: number, step: number, stages: boolean,
 *   looks: Record<string, Look>, title?: string, marks?: Map<number, string>}} Panel */
/** @typedef {Panel & {rows: Row[], loads: LoadRow[], height: number}} Layout */
/** The times in sight, and the pixels that they span.
 * @typedef {{from: number, to: number, left: number, right: number}} View */

const RULER_HEIGHT = 22;
const POOL_WIDTH = 4;
const WORK = ['compute', 'recompute', 'optimizer', 'overlap'];

/** @param {Lane} lane @param {string[]} names @param {number} tick */
function unpackSlices({ slices }, names, tick) {
  const accounts = Object.keys(ACCOUNTS);
  const unpacked = [];
  for (let i = 0, end = 0; i < slices.length; i += 6) {
    const start = end + slices[i];
    end = start + slices[i + 1];
    unpacked.push({
      start: start * tick, end: end * tick, account: accounts[slices[i + 2]],
      name: names[slices[i + 3]], lost: slices[i + 4] * tick, lostTo: accounts[slices[i + 5]],
    });
  }
  return unpacked;
}

/** Each pass from its first kernel to its last, with the waits inside it.
 * @param {Slice[]} slices */
function wholePasses(slices) {
  /** @type {Slice[]} */
  const passes = [];
  let open = false;
  for (const slice of slices) {
    const last = passes[passes.length - 1];
    if (!WORK.includes(slice.account)) {
      open = open && slice.name === last.name && slice.name !== '' && slice.account !== 'bubble';
    } else if (open && last.name === slice.name && last.account === slice.account) {
      last.end = slice.end;
    } else {
      passes.push({ ...slice });
      open = true;
    }
  }
  return passes;
}

/** @param {Panel} panel @returns {Layout} */
function layOutLanes(panel) {
  const { timeline, job, step } = panel;
  const tick = step / timeline.ticks;
  const lanes = timeline.lanes.filter(lane => lane.job === job)
    .sort((a, b) => a.stage - b.stage || a.rank - b.rank || a.track - b.track);
  const ranks = lanes.filter(lane => lane.track === 0).length;
  const [tall, thin, gap] = ranks > 64 ? [11, 1, 1] : ranks > 8 ? [18, 3, 5] : [28, 4, 9];
  let bottom = RULER_HEIGHT;
  const rows = lanes.map(lane => {
    const slices = unpackSlices(lane, timeline.names, tick);
    const [top, height] = lane.track ? [bottom + 1, thin] : [bottom + gap, tall];
    bottom = top + height;
    return { top, height, lane, slices, passes: lane.track ? [] : wholePasses(slices) };
  });
  bottom += 6;
  const loads = (job === 0 ? timeline.tiers : []).map(tier => {
    bottom += 28;
    const bin = 1000 * step / tier.millibins;
    return { top: bottom - 22, height: 22, tier, start: tier.start * tick, bin };
  });
  return { ...panel, rows, loads, height: bottom + 2 };
}

/** @param {Slice} slice */
function sliceLook({ account, name }, looks = ACCOUNTS) {
  return (account === 'compute' && PASSES[name[0]]) || looks[account];
}

/** @param {View} view @param {number} time */
function pixelOf({ from, to, left, right }, time) {
  return left + (right - left) * (time - from) / (to - from);
}

/** The pixels in sight that come before a time.
 * @param {View} view @param {number} time */
function widthUntil(view, time) {
  return Math.max(pixelOf(view, Math.min(time, view.to)) - view.left, 0);
}

/** Calls `paint` with each slice in sight and its pixels.
 * @param {View} view @param {Slice[]} slices
 * @param {(slice: Slice, x: number, width: number) => void} paint */
function forVisible(view, slices, paint) {
  for (const slice of slices) {
    if (slice.end <= view.from || slice.start >= view.to) continue;
    const x = pixelOf(view, Math.max(slice.start, view.from));
    paint(slice, x, pixelOf(view, Math.min(slice.end, view.to)) - x);
  }
}

/** Slices too thin to paint are pooled in columns, so that they still show in proportion.
 * @param {View} view */
function columnPool(view) {
  const count = Math.ceil(view.right / POOL_WIDTH);
  /** @type {Map<string, Float32Array>} */
  const shares = new Map();
  /** @param {string} account @param {number} x @param {number} width @param {number} share */
  const add = (account, x, width, share) => {
    const own = shares.get(account) || new Float32Array(count);
    shares.set(account, own);
    const [from, to] = [x / POOL_WIDTH, (x + width) / POOL_WIDTH];
    for (let i = Math.floor(from); i < to; i++)
      own[i] += share * (Math.min(to, i + 1) - Math.max(from, i));
  };
  return { count, shares, add };
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {Row} row */
function paintWaits(pen, view, row) {
  const { top, height, slices } = row;
  const pool = columnPool(view);
  forVisible(view, slices, (slice, x, width) => {
    const merged = slice.lost / (slice.end - slice.start || 1);
    if (WORK.includes(slice.account)) {
      if (merged > 0) pool.add(slice.lostTo, x, width, merged);
    } else if (width < POOL_WIDTH) {
      if (slice.account !== 'bubble') pool.add(slice.account, x, width, 1 - merged);
    } else {
      pen.fillStyle = sliceLook(slice).colour;
      pen.fillRect(x, top, width, height);
    }
  });
  paintPool(pen, pool, row);
}

/** @param {CanvasRenderingContext2D} pen @param {ReturnType<typeof columnPool>} pool @param {Row} row */
function paintPool(pen, pool, { top, height }) {
  const stacked = new Float32Array(pool.count);
  for (const [account, { colour }] of Object.entries(ACCOUNTS)) {
    pen.fillStyle = colour;
    (pool.shares.get(account) || []).forEach((share, i) => {
      if (share === 0) return;
      stacked[i] += share;
      pen.fillRect(i * POOL_WIDTH, top + height * (1 - stacked[i]), POOL_WIDTH, height * share);
    });
  }
}

/** Work that no passes gather is as thin as its waits, so all are pooled, under those that are wide.
 * @param {CanvasRenderingContext2D} pen @param {View} view @param {Row} row */
function paintKernels(pen, view, row) {
  const pool = columnPool(view);
  forVisible(view, row.slices, (slice, x, width) => {
    if (slice.account !== 'bubble') pool.add(slice.account, x, width, 1);
  });
  paintPool(pen, pool, row);
  forVisible(view, row.slices, (slice, x, width) => {
    pen.fillStyle = sliceLook(slice).colour;
    if (width >= POOL_WIDTH) pen.fillRect(x, row.top, width, row.height);
  });
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {Row} row */
function paintPasses(pen, view, row) {
  const { top, height, passes } = row;
  forVisible(view, passes, (pass, x, width) => {
    pen.fillStyle = sliceLook(pass).colour;
    pen.fillRect(x, top, width, height);
    pen.fillStyle = '#fff';
    if (width > 6) pen.fillRect(x + width - 0.6, top, 0.6, height);
  });
  paintWaits(pen, view, row);
  forVisible(view, passes, (pass, x, width) => {
    if (width < 7 * pass.name.length + 3 || height < 18) return;
    pen.fillStyle = pass.account === 'compute' && pass.name[0] === 'B' ? '#fff' : INK;
    pen.strokeStyle = sliceLook(pass).colour;
    pen.strokeText(pass.name, x + width / 2, top + height * 0.44);
    pen.fillText(pass.name, x + width / 2, top + height * 0.44);
  });
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {Row} row */
function paintTransfers(pen, view, { top, height, slices }) {
  const pool = columnPool(view);
  pen.fillStyle = ACCOUNTS[slices[0].account].colour;
  forVisible(view, slices, (slice, x, width) => {
    if (width >= 1.5 && slice.lost === 0) pen.fillRect(x, top, width, height);
    else pool.add(slice.account, x, width, 1 - slice.lost / (slice.end - slice.start || 1));
  });
  for (const shares of pool.shares.values()) {
    shares.forEach((share, i) => {
      if (share === 0) return;
      pen.globalAlpha = Math.min(0.2 + share, 1);
      pen.fillRect(i * POOL_WIDTH, top, POOL_WIDTH, height);
    });
  }
  pen.globalAlpha = 1;
}

/** The mean over a span of time.
 * @param {LoadRow} row @param {number} from @param {number} to */
function loadBetween({ tier, start, bin }, from, to) {
  const first = Math.max(Math.floor((from - start) / bin), 0);
  const bins = tier.loads.slice(first, Math.max(Math.round((to - start) / bin), first + 1));
  return Math.min(sum(bins) / (bins.length || 1) / 1000, 1);
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {LoadRow} row
 * @param {number} step */
function paintLoad(pen, view, row, step) {
  const width = widthUntil(view, step);
  const pixel = (view.to - view.from) / (view.right - view.left);
  pen.fillStyle = '#f4f6f8';
  pen.fillRect(view.left, row.top, width, row.height);
  pen.fillStyle = SOFT;
  for (let x = view.left, time = view.from; x < view.left + width; x++, time += pixel) {
    const height = row.height * loadBetween(row, time, time + pixel);
    pen.fillRect(x, row.top + row.height - height, 1, height);
  }
}

/** @param {CanvasRenderingContext2D} pen @param {View} view */
function paintRuler(pen, view) {
  const step = roundStep((view.to - view.from) * 80 / (view.right - view.left));
  const digits = Math.max(Math.ceil(Math.log10(view.to / step)) + 1, 3);
  pen.fillStyle = SOFT;
  for (let i = Math.ceil(view.from / step); i * step <= view.to; i++) {
    const x = pixelOf(view, i * step);
    pen.fillRect(x, RULER_HEIGHT - 5, 1, 6);
    if (x < view.right - 22) pen.fillText(formatTime(i * step, digits), x, 9);
  }
}

/** A marked row is also outlined, and a tall row has a second line.
 * @param {CanvasRenderingContext2D} pen @param {View} view @param {Layout} layout */
function paintLabels(pen, view, { rows, loads, step, stages, marks }) {
  /** @param {Row | LoadRow} row @param {string} name @param {string} below @param {boolean} isMarked */
  const label = ({ top, height }, name, below, isMarked) => {
    const lift = below && height >= 24 ? 6 : 0;
    pen.fillStyle = isMarked ? ALARM : INK;
    pen.font = `${isMarked ? 'bold ' : ''}11px system-ui, sans-serif`;
    pen.fillText(isMarked ? `${FAULT_MARK} ${name}` : name, 1, top + height / 2 - lift, view.left - 4);
    pen.fillStyle = isMarked ? ALARM : SOFT;
    pen.font = '10px system-ui, sans-serif';
    // A long list would be squeezed past reading, and the row's hint has all of it.
    const shown = pen.measureText(below).width > 1.5 * view.left ? below.replace(/,.*/, ', …') : below;
    if (lift) pen.fillText(shown, 1, top + height / 2 + lift, view.left - 4);
    if (isMarked) pen.strokeRect(view.left, top, widthUntil(view, step) - 1, height);
  };
  pen.textAlign = 'left';
  pen.strokeStyle = ALARM;
  pen.lineWidth = 2;
  const ranks = rows.filter(row => row.lane.track === 0);
  const oneEach = stages && new Set(ranks.map(row => row.lane.stage)).size === ranks.length;
  for (const row of ranks) {
    const { rank, stage } = row.lane;
    const mark = marks && marks.get(rank);
    if (oneEach && !mark) label(row, `stage ${stage}`, '', false);
    else label(row, `rank ${rank}`, mark || (stages ? `stage ${stage}` : ''), Boolean(mark));
  }
  for (const row of loads) label(row, `${row.tier.tier} load`, '', Boolean(row.tier.has_fault));
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {Layout} layout */
function paintLanes(pen, view, layout) {
  const { rows, loads, step, stages } = layout;
  pen.font = '11px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  pen.textAlign = 'center';
  pen.lineWidth = 3;
  pen.lineJoin = 'round';
  paintRuler(pen, view);
  const ranks = rows.filter(row => row.lane.track === 0);
  pen.fillStyle = ACCOUNTS.bubble.colour;
  for (const { top, height } of ranks) pen.fillRect(view.left, top, widthUntil(view, step), height);
  for (const row of rows)
    (row.lane.track ? paintTransfers : stages ? paintPasses : paintKernels)(pen, view, row);
  for (const row of loads) paintLoad(pen, view, row, step);
  paintLabels(pen, view, layout);
}
