sources += files(
  'candidates.c',
  'curves.c',
  'design.c',
  'fabric.c',
  'frontier.c',
  'mappings.c',
  'report/conclusion.c',
  'report/design_json.c',
  'report/design_text.c',
  'report/words.c',
  'settings.c',
)
