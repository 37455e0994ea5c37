/* Tables that sort by any column. */

/** A column with a `format` holds numbers, and `after` follows each. Missing values sort last.
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} value
 * @property {(value: number) => string} [format]
 * @property {(row: Row) => string} [after]
 * @property {(a: Row, b: Row) => number} [compare] */

const ROWS_AT_FIRST = 40;
const ROWS_IN_PRINT = 400;
const COLUMNS_ON_PHONE = 4;
const LONGEST_SHORT_TEXT = 14;

/** @param {unknown} value */
function isMissing(value) {
  return value === undefined || value === null || value === '';
}

/** @template Row @param {Row[]} rows @param {Column<Row>} column @param {number} direction */
function sortedRows(rows, column, direction) {
  return rows.slice().sort((first, second) => {
    const [a, b] = [column.value(first), column.value(second)];
    if (isMissing(a) || isMissing(b)) return Number(isMissing(a)) - Number(isMissing(b));
    if (column.compare) return direction * column.compare(first, second);
    return direction * (column.format ? Number(a) - Number(b) : COLLATOR.compare(`${a}`, `${b}`));
  });
}

/** @template Row @param {Row} row @param {Column<Row>} column @param {boolean} isLong */
function tableCell(row, { title, value, format, after = () => '' }, isLong) {
  const held = value(row);
  const cell = format ? element('td', 'number', isMissing(held) ? '–' : format(Number(held)) + after(row))
    : element('td', isLong ? 'long' : '', isMissing(held) ? '' : `${held}`);
  cell.dataset.title = title;
  return cell;
}

/** Columns that are empty throughout are left out. A long table is cut short, but keeps its best row.
 * @template Row
 * @param {Row[]} rows @param {Column<Row>[]} offered @param {(row: Row) => string} [classOf] */
function table(rows, offered, classOf = () => '') {
  const drawn = offered.filter(column => rows.some(row => !isMissing(column.value(row))));
  // In a row that wraps, a long text has a line to itself.
  const isLong = drawn.map(({ format, value }) =>
    !format && rows.some(row => `${value(row) ?? ''}`.length > LONGEST_SHORT_TEXT));
  const body = element('tbody', '');
  let ordered = rows;
  let limit = ROWS_AT_FIRST;
  const count = element('span', 'aside');
  const more = element('div', 'controls', count, button('Show more', () => {
    limit *= 10;
    fill();
  }));
  const fill = (most = limit) => {
    const shown = ordered.filter((row, index) => index < most || classOf(row) === 'best');
    body.replaceChildren(...shown.map(row =>
      element('tr', classOf(row), ...drawn.map((column, index) => tableCell(row, column, isLong[index])))));
    count.textContent = `The first ${formatNumber(most)} of ${formatNumber(rows.length)} rows` +
      (shown.length > most ? ', and the best.' : '.');
    more.hidden = shown.length === rows.length;
  };
  addEventListener('beforeprint', () => fill(Math.max(limit, ROWS_IN_PRINT)));
  addEventListener('afterprint', () => fill());
  const heads = drawn.map(column => {
    const head = element('th', column.format ? 'number' : '', button(column.title, () => {
      const descends = head.getAttribute('aria-sort') === 'ascending';
      for (const other of heads) other.removeAttribute('aria-sort');
      head.setAttribute('aria-sort', descends ? 'descending' : 'ascending');
      ordered = sortedRows(rows, column, descends ? -1 : 1);
      fill();
    }));
    return head;
  });
  // On a phone, a row wraps onto several lines if it would otherwise have figures out of view.
  const wraps = drawn.slice(COLUMNS_ON_PHONE).some(column => column.format);
  const made = element('div', wraps ? 'scroll wrapped' : 'scroll',
    element('table', 'sortable', element('thead', '', element('tr', '', ...heads)), body), more);
  fill();
  return made;
}
