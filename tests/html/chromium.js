/* Headless Chromium, driven through its DevTools pipe, so that the tests need no other package. */
'use strict';

const { spawn } = require('child_process');
const fs = require('fs');
const os = require('os');
const path = require('path');

const FLAGS = [
  '--headless', '--remote-debugging-pipe', '--disable-gpu', '--disable-quic', '--no-first-run',
  '--disable-background-networking', '--disable-component-update', '--disable-sync',
  '--disable-dev-shm-usage', '--hide-scrollbars', '--no-startup-window',
  // In its page's process, a frame can be clicked as soon as it has loaded.
  '--disable-features=IsolateSandboxedIframes',
  // Chromium will not start its sandbox as root.
  ...process.getuid() === 0 ? ['--no-sandbox'] : [],
];

/** Messages in both directions are JSON, each ended by a NUL. */
function connect(child, onEvent) {
  const waiting = new Map();
  let sent = 0;
  let unread = '';
  child.stdio[4].setEncoding('utf8').on('data', text => {
    const messages = (unread + text).split('\0');
    unread = messages.pop();
    for (const message of messages.map(one => JSON.parse(one))) {
      const call = waiting.get(message.id);
      waiting.delete(message.id);
      if (!call) onEvent(message);
      else if (message.error) call.reject(new Error(message.error.message));
      else call.resolve(message.result);
    }
  });
  child.on('exit', () => waiting.forEach(call => call.reject(new Error('Chromium ended'))));
  return (method, params, sessionId) => new Promise((resolve, reject) => {
    waiting.set(++sent, { resolve, reject });
    child.stdio[3].write(`${JSON.stringify({ id: sent, method, params, sessionId })}\0`);
  });
}

async function openTab(call, events) {
  const { targetId } = await call('Target.createTarget', { url: 'about:blank' });
  const { sessionId } = await call('Target.attachToTarget', { targetId, flatten: true });
  const send = (method, params) => call(method, params, sessionId);
  const close = () => call('Target.closeTarget', { targetId });
  events.complaints = [];
  await Promise.all(['Runtime', 'Log', 'Page'].map(domain => send(`${domain}.enable`)));
  /** Runs a function in the page, once the page has been painted. */
  const evaluate = async (act, ...values) => {
    const { result, exceptionDetails } = await send('Runtime.evaluate', {
      expression: 'new Promise(done => requestAnimationFrame(() => setTimeout(done)))' +
        `.then(() => (${act})(...${JSON.stringify(values)}))`,
      awaitPromise: true, returnByValue: true,
    });
    if (exceptionDetails) throw new Error(JSON.stringify(exceptionDetails));
    return result.value;
  };
  const load = async file => {
    const loaded = new Promise(resolve => { events.onLoad = resolve; });
    await send('Page.navigate', { url: `file://${path.resolve(file)}` });
    await loaded;
  };
  const resize = (width, height) => send('Emulation.setDeviceMetricsOverride',
    { width, height, deviceScaleFactor: 1, mobile: false });
  return { send, evaluate, load, resize, close, complaints: events.complaints };
}

/** Calls `use` with a function that opens a tab, whose `complaints` are all that reach its console.
 * Only one tab may be open at a time. */
async function withBrowser(use) {
  const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'railyard-chromium-'));
  const child = spawn('chromium', [...FLAGS, `--user-data-dir=${profile}`],
    { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
  const ended = new Promise(resolve => child.on('exit', resolve));
  const events = { complaints: [], onLoad() {} };
  const call = connect(child, ({ method, params }) => {
    if (method === 'Page.loadEventFired') events.onLoad();
    if (['Runtime.exceptionThrown', 'Runtime.consoleAPICalled', 'Log.entryAdded'].includes(method))
      events.complaints.push(JSON.stringify(params));
  });
  try {
    await use(() => openTab(call, events));
  } finally {
    call('Browser.close').catch(() => {});
    await ended;
    fs.rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  }
}

module.exports = { withBrowser };
