programs = ['ibnetdiscover', 'nccl_topo', 'slurm']
