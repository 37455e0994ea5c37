sources += files(
  'check_json.c',
  'check_text.c',
  'comparison.c',
  'comparison_text.c',
  'verdict.c',
  'what_if_report.c',
)
