/* The head of every page: its title, its conclusion, and all that the figures there depend on. */

const MOST_GIVEN_SAID = 12;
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

/** The program calls a model that has no name "model".
 * @param {Subject['model']} model */
function modelName(model) {
  return model && model.name === 'model' && model.parameters
    ? `A model of ${formatLarge(model.parameters)} parameters` : model && model.name;
}

/** The settings that the user gave, less those that the header says in other words.
 * @param {Record<string, string>} given @param {Report} report */
function unsaidSettings(given, { subject = {}, conclusion, basis = [] }) {
  const { resolved = {}, model } = subject;
  const headline = [conclusion, ...basis].join(' ');
  // No setting of a plan has a breaking space in its wording.
  const words = new Set(headline.split(' ').map(word => word.replace(/^\(|[).,;]+$/g, '')));
  /** @type {Record<string, (value: string) => unknown>} */
  const isSaid = {
    'scenario.name': value => value === resolved['scenario.name'],
    'plan.gpus': value => headline.includes(` ${formatCount(Number(value), 'GPU')}`),
    'plan.schedule': value => words.has(value),
    topology: value => value === resolved['topology.name'],
    workload: value => model && value === model.name,
  };
  const hasFaults = faultsOf(subject).length > 0;
  return Object.entries(given).filter(([path, value]) => !(path in isSaid ? isSaid[path](value)
    : isFaultPath(path) ? hasFaults : words.has(formatSetting(path, value))));
}

/** @param {[string, string][]} settings */
function givenLine(settings) {
  const texts = settings.map(([path, value]) => `${path}=${shortValue(value)}`);
  const list = (/** @type {string[]} */ some) =>
    some.flatMap((text, i) => [i > 0 && ' · ', element('span', 'whole', text)]);
  const rest = texts.slice(MOST_GIVEN_SAID);
  return texts.length > 0 && element('div', 'given', element('b', '', 'Set: '),
    ...list(texts.slice(0, MOST_GIVEN_SAID)),
    rest.length > 0 && element('details', '',
      element('summary', '', `and ${formatCount(rest.length, 'more setting')}`), ...list(rest)));
}

/** @param {Report} report */
function conclusionBox({ subject = {}, status, conclusion, basis = [] }) {
  return element('div', status ? `answer ${status.tone}` : 'answer',
    element('p', 'conclusion', status && element('b', 'status', TONE_MARKS[status.tone], status.word),
      status && ' ', ...withWholeFlags(conclusion)),
    ...basis.map(sentence => element('p', 'basis', ...withWholeFlags(sentence))), faultsLine(subject));
}

/** @param {Page<unknown>} page @param {Report} report */
function pageTitle({ command }, { subject = {}, untitled }) {
  return (subject.resolved || {})['scenario.name'] || modelName(subject.model) || untitled ||
    `Simulated ${command}`;
}

/** @param {Page<unknown>} page @param {Report} report */
function pageHeader(page, report) {
  const { resolved = {}, model } = report.subject || {};
  const title = pageTitle(page, report);
  const facts = [modelName(model) !== title && modelName(model), ...subjectFacts(resolved)];
  return element('header', '', element('p', 'kicker', `Railyard ${page.command}`),
    element('h1', '', title), element('p', 'aside', facts.filter(Boolean).join(' · ')),
    givenLine(unsaidSettings(page.given, report)), conclusionBox(report));
}
