/* Reads the page's data and draws the report of its command. */

/** @type {Record<string, (page: Page<any>) => Report>} */
const REPORTS = {
  run: runReport, check: reviewReport, sweep: sweepReport, merge: sweepReport,
  search: searchReport, compare: compareReport, capacity: capacityReport, batch: batchReport,
  collective: collectiveReport, diagnose: diagnosisReport, design: designReport, place: placeReport,
};

const TONE_MARKS = { good: '✓ ', warning: '! ', error: '✗ ', note: '' };

/** What the figures are of, besides the title.
 * @param {Record<string, string>} settings */
function subjectFacts(settings) {
  const [batch, seq] = [settings['training.global-batch'], settings['training.seq']].map(Number);
  return [settings['node.gpu'],
    settings['topology.name'] && `topology ${settings['topology.name']}`,
    settings['software.profile'] && `profile ${settings['software.profile']}`,
    batch > 0 && seq > 0 && `${formatCount(batch, 'sequence')} of ${formatCount(seq, 'token')} a step`,
    settings['training.precision']];
}

/** @param {Report} report */
function conclusionBox({ subject = {}, status, conclusion, basis = [] }) {
  return element('div', status ? `answer ${status.tone}` : 'answer',
    element('p', 'conclusion', status && element('b', 'status', TONE_MARKS[status.tone], status.word),
      status && ' ', ...withWholeFlags(conclusion)),
    ...basis.map(sentence => element('p', 'basis', ...withWholeFlags(sentence))), faultsLine(subject));
}

function drawPage() {
  /** @type {Page<unknown>} */
  const page = JSON.parse(/** @type {string} */ (document.querySelectorAll('#data')[0].textContent));
  const report = REPORTS[page.command](page);
  const { subject = {}, untitled, status, body, footer } = report;
  const settings = subject.resolved || {};
  const model = subject.model && subject.model.name;
  const title = settings['scenario.name'] || model || untitled || `Simulated ${page.command}`;
  const facts = [model !== title && model, ...subjectFacts(settings)];
  document.title = [status && status.word.toUpperCase(), title, `Railyard ${page.command}`]
    .filter(Boolean).join(' · ');
  document.body.append(
    element('header', '', element('p', 'kicker', `Railyard ${page.command}`),
      element('h1', '', title), element('p', 'aside', facts.filter(Boolean).join(' · ')),
      conclusionBox(report)),
    element('main', '', ...body),
    element('footer', '',
      element('p', '', footer || 'Figures are simulated, unless they are called measured.',
        ` Made by Railyard ${page.version}, with this command:`),
      codeBlock(page.command_line)),
    hintBox);
  addEventListener('keydown', hideHint);
}

drawPage();
