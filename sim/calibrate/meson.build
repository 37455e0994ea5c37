sources += files(
  'calibration.c',
  'constant.c',
  'evidence.c',
  'fit.c',
  'left_out.c',
  'nccl_test_settings.c',
  'proposal.c',
  'report/text.c',
  'screening.c',
  'settings.c',
  'trust.c',
)
