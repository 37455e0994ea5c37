sources += files(
  'deepep.c',
  'framework.c',
  'megatron.c',
  'megatron_layers.c',
  'megatron_script.c',
  'nanotron.c',
  'pytorch_fsdp.c',
  'settings.c',
  'torchtitan.c',
  'transformer_engine.c',
)
