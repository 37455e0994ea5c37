<!-- A 72-GPU NVLink domain keeps a 64-way all-to-all off the NICs. For the same GPUs and NICs in
     8-GPU nodes, set node.gpus=8 and nvlink.domain=8. Aligned placement leaves 8 GPUs of each rack
     idle; with placement.policy=packed the expert groups straddle racks. -->
<scenario version="1" name="NVL72 against 8-GPU nodes">
  <topology ref="gb200-nvl72"/>
  <workload ref="qwen3-235b-a22b"/>
  <plan gpus="256" pp="4" ep="64" microbatches="16"/>
  <placement policy="aligned"/>
</scenario>
