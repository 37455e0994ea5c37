sources += files(
  'calibration.c',
  'constant.c',
  'evidence.c',
  'fit.c',
  'nccl_test_settings.c',
  'proposal.c',
  'report/text.c',
  'settings.c',
  'trust.c',
)
