sources += files(
  'hf.c',
  'hf_config.c',
  'hf_families.c',
  'launch.c',
  'megatron.c',
  'megatron_model.c',
  'megatron_plan.c',
  'shell.c',
  'shell_arithmetic.c',
  'shell_conditions.c',
  'shell_words.c',
  'translation.c',
)
