programs = ['hf', 'megatron']
