sources += files(
  'calibration.c',
  'constant.c',
  'evidence.c',
  'fit.c',
  'proposal.c',
  'report/text.c',
  'settings.c',
  'test_settings.c',
)
