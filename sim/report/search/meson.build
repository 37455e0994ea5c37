sources += files('explanation.c', 'megatron.c', 'result_json.c', 'result_text.c')
