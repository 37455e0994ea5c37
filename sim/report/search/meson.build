sources += files(
  'answer_json.c',
  'answer_text.c',
  'explanation.c',
  'journal.c',
  'megatron.c',
  'parts.c',
  'sweep.c',
)
