sources += files('megatron.c')
