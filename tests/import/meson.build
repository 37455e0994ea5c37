programs = ['nccl_tests', 'tables']
