/* The page of a diagnosis: the verdict and its causes, ahead of the measurements behind them. */

/** @type {Record<string, Status['tone']>} */
const DIAGNOSIS_TONES = { healthy: 'good', stalling: 'warning', faulty: 'warning', slow: 'error' };

/** @param {Diagnosis} results */
function diagnosisFigures({ measured, predicted, range, compares, causes }) {
  const gap = measured && predicted ? measured.step_s - predicted.step_time_s : 0;
  const isSlow = measured && range && measured.step_s > range.high_s;
  const figures = [
    measured && ['Measured step', formatTime(measured.step_s),
      `${measured.steps > 1 ? 'the median of ' : ''}${formatCount(measured.steps, 'step')} in ` +
        (measured.source ? `${measured.source}'s log` : 'the traces')],
    predicted && range && ['Predicted step', formatTime(predicted.step_time_s),
      `expected ${formatTime(range.low_s)} to ${formatTime(range.high_s)}`],
    compares && predicted && ['Against the prediction', formatSigned(gap / predicted.step_time_s),
      `${formatSigned(gap, formatTime)} a step`, isSlow ? 'error' : ''],
    causes.length > 0 && causes[0].seconds > 0 &&
      ['Largest cause', formatTime(causes[0].seconds), causes[0].code],
  ].flatMap(one => one ? [one] : []);
  return figures.length > 0 && keyFigures(figures);
}

/** A heading, and those of some named facts that are known.
 * @param {string[]} heading @param {Child} bar @param {Record<string, Child>} facts */
function causeCard(heading, bar, facts) {
  const terms = Object.entries(facts).flatMap(([name, text]) =>
    text ? [element('dt', '', name),
      element('dd', '', ...typeof text === 'string' ? withWholeFlags(text) : [text])] : []);
  return element('div', 'cause', element('h3', '', ...heading.map(text => element('span', '', text))),
    bar, element('dl', '', ...terms));
}

/** @param {Diagnosis} results */
function causesSection({ causes, measured }) {
  const cards = causes.map(({ code, seconds, ranks, hosts, message, test }, index) => {
    const share = measured ? seconds / measured.step_s : 0;
    const cost = (seconds > 0 ? formatTime(seconds) : 'not priced') +
      (share > 0 ? `, ${formatPercent(share)} of the step` : '');
    const piece = styled(element('span', ''),
      { width: `${100 * Math.min(share, 1)}%`, background: code === 'unexplained' ? FAINT : ALARM });
    return causeCard([`${index + 1}. ${code}`, cost],
      share > 0 && element('div', 'bar', withHint(piece, () => [code, cost])),
      { Evidence: message, Ranks: formatRanks(ranks), Hosts: hosts, Test: test });
  });
  return cards.length > 0 &&
    section('Causes', 'By what a step would gain without each.', element('div', '', ...cards));
}

/** @param {Diagnosis} results */
function possibilitiesSection({ possibilities }) {
  const cards = possibilities.map(({ code, message, setting, test }) =>
    causeCard([code], null, { Fault: message, Setting: codeBlock(setFlag(setting)), Test: test }));
  return cards.length > 0 && section('Possibilities',
    'Each alone would cost what is unexplained. Nothing but the step speaks for them.',
    element('div', '', ...cards));
}

/** @param {Page<Diagnosis>} page @returns {Report} */
function diagnosisReport(page) {
  const { results } = page;
  return {
    subject: results.predicted,
    untitled: 'A measured run',
    status: { tone: DIAGNOSIS_TONES[results.status] || 'note', word: results.status },
    conclusion: results.conclusion,
    basis: results.predicted ? [`The prediction is for ${formatSizeAndPlan(results.predicted)}.`] : [],
    body: [
      diagnosisFigures(results), causesSection(results), possibilitiesSection(results),
      // Traces say more than a log, but a log says more than a prediction alone.
      ...page.measured ? [stepTimelines(page), loggedSection(results)]
        : [loggedSection(results), stepTimelines(page)],
      ranksSection(results), groupsSection(results), kernelsSection(results),
      results.notes.length > 0 && section('Notes', '', bullets(results.notes)),
    ],
    footer: 'Figures are measured, except the causes\' costs and those called predicted or expected, ' +
      'which are simulated.',
  };
}
