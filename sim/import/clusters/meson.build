sources += files(
  'audit.c',
  'diagram.c',
  'hosts.c',
  'ibnetdiscover.c',
  'nccl_topo.c',
  'slurm.c',
  'slurm_blocks.c',
  'slurm_conf.c',
  'slurm_tree.c',
  'slurm_yaml.c',
  'subnet.c',
  'values.c',
)
