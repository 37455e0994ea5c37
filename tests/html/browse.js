/* Uses reports with a real mouse, as a reader would. Each line of its input is `PAGE [--framed]`,
 * so one browser serves them all, since starting it takes longer than most pages do.
 *
 * For each it prints what it tried and the page's text as it is printed, then a NUL, then a line:
 * `passed`, or `failed` if anything did not respond. With --framed it also copies the page's
 * command from inside a sandboxed frame. */
'use strict';

const assert = require('assert');
const fs = require('fs');
const readline = require('readline');
const { withBrowser } = require('./chromium');

/** Scrolls to the first match, and gives a point in it: the middle, or `down` pixels from its top. */
function locate(tab, selector, down) {
  return tab.evaluate((query, offset) => {
    const target = document.querySelector(query);
    if (!target) return null;
    target.scrollIntoView({ block: offset ? 'start' : 'center' });
    const box = target.getBoundingClientRect();
    return { x: box.left + box.width / 2, y: box.top + (offset || box.height / 2) };
  }, selector, down);
}

function mouse(tab, type, point, more) {
  return tab.send('Input.dispatchMouseEvent', { type, ...point, ...more });
}

async function drag(tab, from, to = from) {
  await mouse(tab, 'mousePressed', from, { button: 'left', clickCount: 1 });
  await mouse(tab, 'mouseMoved', to, { button: 'left', buttons: 1 });
  await mouse(tab, 'mouseReleased', to, { button: 'left', clickCount: 1 });
}

async function click(tab, selector) {
  await drag(tab, await locate(tab, selector));
}

async function hover(tab, name, selector, down) {
  const point = await locate(tab, selector, down);
  if (!point) return;
  const hint = () => tab.evaluate(() => {
    const box = document.getElementById('hint');
    return box.hidden ? '' : box.innerText.replace(/\n/g, '; ');
  });
  await mouse(tab, 'mouseMoved', point);
  const text = await hint();
  assert.match(text, /\d/, `no details over the ${name}`);
  await mouse(tab, 'mouseMoved', { x: 1, y: 1 });
  assert.strictEqual(await hint(), '', `the details of the ${name} stay`);
  console.log(`hovered ${name}: ${text}`);
}

async function zoom(tab) {
  if (!await locate(tab, 'canvas')) return;
  const sight = () => tab.evaluate(() => [document.querySelector('output').textContent,
    ...[...document.querySelector('canvas').parentNode.querySelectorAll('canvas')]
      .map(canvas => canvas.toDataURL())]);
  const moves = [
    () => click(tab, 'canvas ~ .controls button'),
    async () => mouse(tab, 'mouseWheel', await locate(tab, 'canvas'),
      { deltaX: 0, deltaY: -50, modifiers: 2 }),
    async () => {
      const from = await locate(tab, 'canvas');
      await drag(tab, from, { ...from, x: from.x - 100 });
    },
  ];
  const whole = await sight();
  let before = whole;
  for (const move of moves) {
    await move();
    const after = await sight();
    assert.ok(after.every((part, i) => part !== before[i]), `something stood still after ${move}`);
    before = after;
  }
  await click(tab, 'canvas ~ .controls button:nth-of-type(3)');
  assert.strictEqual((await sight())[0], whole[0]);
  console.log(`zoomed ${whole.length - 1} together`);
}

/** Details are of one instant, so they go when a key moves it from under the pointer. */
async function panByKey(tab) {
  const point = await locate(tab, 'canvas', 38);
  if (!point) return;
  await drag(tab, point);
  const sight = () => tab.evaluate(() =>
    [document.querySelector('output').textContent, document.getElementById('hint').hidden]);
  for (const key of ['+', 'ArrowRight']) {
    await mouse(tab, 'mouseMoved', { ...point, x: point.x + key.length });
    const [before] = await sight();
    await tab.send('Input.dispatchKeyEvent', { type: 'keyDown', key });
    const [after, isHidden] = await sight();
    assert.ok(after !== before && isHidden, `${key} did not move the timeline, or its details stay`);
  }
  await click(tab, 'canvas ~ .controls button:nth-of-type(3)');
}

/** Points along the first row for the pass F1, and down the middle for what is marked. */
async function scanTimeline(tab) {
  const lines = await tab.evaluate(() => {
    const canvas = document.querySelector('canvas');
    if (!canvas) return [];
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const at = (x, y) => {
      canvas.dispatchEvent(new PointerEvent('pointermove', { clientX: left + x, clientY: top + y }));
      return [...document.getElementById('hint').children].map(line => line.textContent);
    };
    const steps = length => Array.from({ length: length / 4 }, (_, i) => 4 * i);
    const passes = steps(width / 4).map(x => at(x, 38)).filter(([name]) => name === 'forward · F1');
    const marked = steps(height).map(y => at(width / 2, y)).flatMap(hint =>
      hint.flatMap((line, i) => line.startsWith('◆') ? [`marked ${hint[i - 1]} ${line}`] : []));
    canvas.dispatchEvent(new PointerEvent('pointerleave'));
    return [`F1 lasts [${[...new Set(passes.map(([, span]) => span.split(',')[0]))]}]`, ...new Set(marked)];
  });
  console.log(lines.join('\n'));
}

/** Says the order of each column of text, and checks that no order hides a table's best row. */
async function sortTexts(tab) {
  const { lines, isBestKept } = await tab.evaluate(() => {
    const found = { lines: [], isBestKept: true };
    for (const table of document.querySelectorAll('.sortable')) {
      const hasBest = Boolean(table.querySelector('.best'));
      for (const head of table.querySelectorAll('th:not(.number)')) {
        for (const direction of ['up', 'down']) {
          head.firstChild.click();
          const texts = [...table.tBodies[0].rows].map(row => row.cells[head.cellIndex].textContent);
          found.lines.push(`${head.textContent} ${direction}: ${[...new Set(texts)].join(', ')}.`);
          found.isBestKept = found.isBestKept && hasBest === Boolean(table.querySelector('.best'));
        }
      }
    }
    return found;
  });
  assert.ok(isBestKept, 'a sorted table hides its best row');
  console.log(lines.join('\n'));
}

async function swapAxes(tab) {
  if (!await locate(tab, '.heatmap')) return;
  const axes = () => tab.evaluate(() =>
    [...document.querySelectorAll('.heatmap th')].map(head => head.textContent).join(' ').trim());
  console.log(`axes: ${await axes()}.`);
  if (!await locate(tab, '.controls label ~ button')) return;
  await click(tab, '.controls label ~ button');
  console.log(`swapped: ${await axes()}.`);
}

/** What the legend calls the colour of the point that is marked as the best. */
async function nameBestPoint(tab) {
  const name = await tab.evaluate(() => {
    const mark = [...document.querySelectorAll('.mark')].find(one => one.textContent === 'best');
    const swatch = mark && [...mark.closest('figure').querySelectorAll('.legend i')].find(one =>
      getComputedStyle(one).backgroundColor === getComputedStyle(mark.previousSibling).fill);
    return swatch && swatch.parentNode.textContent;
  });
  if (name) console.log(`the best point is coloured "${name}"`);
}

/** Says each chart's ticks, and which marks cover another mark or a point. */
async function readCharts(tab) {
  const lines = await tab.evaluate(() => [...document.querySelectorAll('svg')].flatMap(svg => {
    const ticks = [...svg.querySelectorAll('.grid + text')].map(tick => tick.textContent);
    const meets = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const covering = [...svg.querySelectorAll('.mark')].filter(mark =>
      [...svg.querySelectorAll('.mark, circle')].some(other =>
        other !== mark && meets(mark.getBoundingClientRect(), other.getBoundingClientRect())));
    const name = svg.getAttribute('aria-label');
    return [`${name} has ticks ${ticks.join(' ')}.`,
      `${name} has marks in the way: [${covering.map(mark => mark.textContent)}]`];
  }));
  console.log(lines.join('\n'));
}

async function paste(tab) {
  await tab.evaluate(() => document.body.appendChild(document.createElement('textarea')).focus());
  await tab.send('Input.dispatchKeyEvent', { type: 'keyDown', commands: ['paste'] });
  return tab.evaluate(() => document.body.removeChild(document.querySelector('textarea')).value);
}

/** Every block of code has a button that copies exactly its text. The command comes last. */
async function copyAll(tab) {
  const texts = await tab.evaluate(() => [...document.querySelectorAll('pre')].map((code, i) => {
    code.nextSibling.id = `copy${i}`;
    return code.textContent;
  }));
  for (const [i, text] of texts.entries()) {
    await click(tab, `#copy${i}`);
    assert.strictEqual(await paste(tab), text);
    console.log(`copied: ${text}`);
  }
  assert.match(texts[texts.length - 1], /^railyard \w+ /);
}

/** As a notebook shows a page. The frame is as large as the page, so the button is where it was. */
async function copyInFrame(tab, file) {
  await tab.load(file);
  const { x, y, height, command } = await tab.evaluate(() => {
    const box = document.querySelector('footer button').getBoundingClientRect();
    return {
      x: box.left + 9, y: box.top + scrollY + 9, height: document.documentElement.scrollHeight,
      command: document.querySelector('footer pre').textContent,
    };
  });
  await click(tab, '.code button');
  assert.notStrictEqual(await paste(tab), command);
  const page = fs.readFileSync(file, 'utf8').replace(/&/g, '&amp;').replace(/"/g, '&quot;');
  fs.writeFileSync('framed.html', '<!doctype html><meta charset="utf-8"><body style="margin: 0">' +
    `<iframe sandbox="allow-scripts" style="border: 0; width: 100%; height: ${height}px" srcdoc="${page}">`);
  await tab.resize(1280, height);
  await tab.load('framed.html');
  await tab.evaluate(() => {});
  await drag(tab, { x, y });
  assert.strictEqual(await paste(tab), command);
  console.log('copied in a frame');
}

/** The titles of the columns whose figures need scrolling sideways. */
function hiddenFigures(tab) {
  return tab.evaluate(() => [...new Set([...document.querySelectorAll('.sortable td.number')]
    .filter(cell => cell.getBoundingClientRect().right > innerWidth)
    .map(cell => cell.closest('table').rows[0].cells[cell.cellIndex].textContent))]);
}

async function printedText(tab) {
  await tab.send('Emulation.setEmulatedMedia', { media: 'print' });
  const text = await tab.evaluate(() => {
    dispatchEvent(new Event('beforeprint'));
    return document.body.innerText.replace(/[\t\u00a0]/g, ' ');
  });
  await tab.send('Emulation.setEmulatedMedia', { media: '' });
  assert.doesNotMatch(text, /Copy|Copied|Show more|Show figures/);
  assert.match(text, /Made by Railyard \d+\.\d+/);
  return text;
}

/** Pointing at a node leaves its group alone undimmed, and the menu colours every map again. */
async function recolour(tab) {
  const point = await locate(tab, '.tile');
  if (!point) return;
  const dimmed = () => tab.evaluate(() => document.querySelectorAll('.tile.dim').length);
  await mouse(tab, 'mouseMoved', point);
  const pointed = await dimmed();
  await mouse(tab, 'mouseMoved', { x: 1, y: 1 });
  assert.strictEqual(await dimmed(), 0, 'nodes stay dim');
  const hint = await tab.evaluate(() => {
    const menu = document.querySelector('select');
    menu.selectedIndex = menu.options.length - 1;
    menu.dispatchEvent(new Event('change'));
    document.querySelector('.tile').dispatchEvent(new PointerEvent('pointermove'));
    return document.getElementById('hint').innerText.includes(menu.value);
  });
  if (pointed > 0 && hint) console.log('recoloured');
}

/** Sorts the longest table by some columns without units, whose order is plain from the text. */
async function sort(tab) {
  const places = await tab.evaluate(() => {
    const plainCells = one => [...one.rows[1].cells].filter(cell => /^[\d.]+%?$/.test(cell.textContent));
    const [table] = [...document.querySelectorAll('.sortable')].filter(one => plainCells(one).length)
      .sort((a, b) => b.rows.length - a.rows.length);
    if (!table) return [];
    table.id = 'sorted';
    return plainCells(table).map(cell => cell.cellIndex + 1).slice(0, 3);
  });
  for (const place of places) {
    for (const direction of [1, -1]) {
      await click(tab, `#sorted th:nth-child(${place}) button`);
      const values = await tab.evaluate(query => [...document.querySelectorAll(query)]
        .map(cell => parseFloat(cell.textContent.replace(/,/g, ''))).filter(Number.isFinite),
      `#sorted td:nth-child(${place})`);
      assert.deepStrictEqual(values, values.slice().sort((a, b) => direction * (a - b)));
      if (new Set(values).size > 1) console.log('sorted');
    }
  }
}

async function browse(tab, file, option) {
  await tab.resize(1280, 800);
  await tab.load(file);
  assert.deepStrictEqual(tab.complaints, []);
  await hover(tab, 'timeline', 'canvas', 38);
  await hover(tab, 'fabric', '.node span');
  await hover(tab, 'node', '.tile');
  await hover(tab, 'uplink', '.stem');
  await recolour(tab);
  await hover(tab, 'bar', '.bar span');
  await hover(tab, 'point', 'circle');
  await hover(tab, 'cell', '.heatmap .best');
  await scanTimeline(tab);
  await zoom(tab);
  await panByKey(tab);
  await sort(tab);
  await sortTexts(tab);
  await swapAxes(tab);
  await nameBestPoint(tab);
  await copyAll(tab);
  assert.ok(await tab.evaluate(() => [...document.querySelectorAll('.scroll')]
    .every(box => box.scrollWidth <= box.clientWidth)), 'a table scrolls sideways on a desk');
  await tab.resize(380, 800);
  await readCharts(tab);
  assert.deepStrictEqual(await hiddenFigures(tab), [], 'figures are out of view on a phone');
  const { width, images } = await tab.evaluate(() =>
    ({ width: document.documentElement.scrollWidth, images: document.images.length }));
  await tab.resize(1280, 800);
  const text = await printedText(tab);
  if (option === '--framed') await copyInFrame(tab, file);
  assert.ok(width <= 380, `the page is ${width} pixels wide on a phone`);
  assert.strictEqual(images, 0, 'a name became markup');
  assert.doesNotMatch(text, /undefined|NaN|\bnull\b|\[object/);
  assert.deepStrictEqual(tab.complaints, []);
  console.log(text);
}

withBrowser(async openTab => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const tab = await openTab();
    try {
      await browse(tab, ...line.trim().split(' '));
      console.log('\0passed');
    } catch (error) {
      console.log(error, '\0failed');
    }
    await tab.close();
  }
}).catch(error => {
  console.error(error);
  process.exitCode = 1;
});
