sources += files(
  'explanation.c',
  'journal.c',
  'megatron.c',
  'parts.c',
  'result_json.c',
  'result_text.c',
  'sweep.c',
)
