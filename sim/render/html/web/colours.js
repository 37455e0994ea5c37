/* Colours, after Okabe and Ito's for colour-blind readers. Work is cool, waiting for the network is
 * warm, and idleness is pale, so that a rank which waits does not look like the one at fault. */

/** @typedef {{name: string, colour: string}} Look */

/** In the order of RyAccount, which a timeline's slices count by.
 * @type {Record<string, Look>} */
const ACCOUNTS = {
  compute: { name: 'compute', colour: '#3b7ab5' },
  recompute: { name: 'recompute', colour: '#bcd9f0' },
  optimizer: { name: 'optimizer', colour: '#1d3557' },
  overlap: { name: 'slowed by overlap', colour: '#79c2b4' },
  host: { name: 'kernel launches', colour: '#8d97a1' },
  bubble: { name: 'bubble', colour: '#dfe3e7' },
  tp: { name: 'exposed tp', colour: '#eda820' },
  cp: { name: 'exposed cp', colour: '#f0e06a' },
  ep: { name: 'exposed ep', colour: '#d55e00' },
  pp: { name: 'exposed pp', colour: '#d98fb9' },
  dp: { name: 'exposed dp', colour: '#86300c' },
  offload: { name: 'offload', colour: '#7b5aa6' },
  straggler: { name: 'waiting for slower GPUs', colour: '#c9bba8' },
};

/** For a replayed recording, which has no pipeline of its own and keeps its host's gaps.
 * @type {Record<string, Look>} */
const REPLAYED_ACCOUNTS = {
  ...ACCOUNTS,
  compute: { ...ACCOUNTS.compute, name: 'kernels and copies' },
  host: { ...ACCOUNTS.host, name: 'recorded gaps' },
  bubble: { ...ACCOUNTS.bubble, name: 'idle' },
  straggler: { ...ACCOUNTS.straggler, name: 'waiting for a late rank' },
};

/** For a trace.
 * @type {Record<string, Look>} */
const MEASURED_ACCOUNTS = { ...REPLAYED_ACCOUNTS, host: { ...ACCOUNTS.host, name: 'data loader' } };

/** By the first letter of a pass's name.
 * @type {Record<string, Look>} */
const PASSES = {
  F: { name: 'forward', colour: '#86b8e1' },
  B: { name: 'backward', colour: '#2c6aa5' },
  W: { name: 'weight gradients', colour: '#3fa392' },
};

/** @type {Record<string, Look>} */
const MEMORY_PARTS = {
  weights: { name: 'weights', colour: '#1d3557' },
  gradients: { name: 'gradients', colour: '#3b7ab5' },
  optimizer: { name: 'optimizer state', colour: '#9cc6e8' },
  activations: { name: 'activations', colour: '#79c2b4' },
  other: { name: 'other', colour: '#c3cbd3' },
  gaps: { name: 'allocator\'s gaps', colour: '#f0e06a' },
};

const INK = '#1b2530';
const SOFT = '#5a6775';
const FAINT = '#aab3bc';
const ALARM = '#b3400a';

/** @param {number} index */
function seriesColour(index) {
  const colours = ['#1f6cb0', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#4d4d4d'];
  return colours[index % colours.length];
}

/** From light to dark as `share` goes from 0 to 1, with an ink to write on it.
 * @param {number} share @param {number} [hue] */
function shade(share, hue = 208) {
  const lightness = 88 - 60 * Math.min(Math.max(share, 0), 1);
  return { background: `hsl(${hue}, 58%, ${lightness}%)`, color: lightness < 54 ? '#fff' : INK };
}

/** @param {number} load */
function loadColour(load) {
  return load > 0 ? `hsl(${42 - 30 * load}, 88%, ${70 - 42 * Math.sqrt(load)}%)` : '#dfe3e7';
}
