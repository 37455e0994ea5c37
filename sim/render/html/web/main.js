/* Reads the page's data and draws the report of its command. */

/** @type {Record<string, (page: Page<any>) => Report>} */
const REPORTS = {
  run: runReport, check: reviewReport, sweep: sweepReport, merge: sweepReport,
  search: searchReport, compare: compareReport, capacity: capacityReport, batch: batchReport,
  collective: collectiveReport, diagnose: diagnosisReport, design: designReport, place: placeReport,
};

function drawPage() {
  /** @type {Page<unknown>} */
  const page = JSON.parse(/** @type {string} */ (document.querySelectorAll('#data')[0].textContent));
  const report = REPORTS[page.command](page);
  const { status, body, footer } = report;
  document.title = [status && status.word.toUpperCase(), pageTitle(page, report), `Railyard ${page.command}`]
    .filter(Boolean).join(' · ');
  document.body.append(
    pageHeader(page, report),
    element('main', '', ...body),
    element('footer', '',
      element('p', '', footer || 'Figures are simulated, unless they are called measured.',
        ` Made by Railyard ${page.version}, with this command:`),
      codeBlock(page.command_line)),
    hintBox);
  addEventListener('keydown', hideHint);
}

drawPage();
