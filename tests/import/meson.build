programs = ['gpu_names', 'nccl_tests', 'tables']
