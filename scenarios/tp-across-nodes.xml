<!-- Tensor groups of 16 on 8-GPU nodes, so every layer waits on the NICs. Compare with tp=8, and
     with node.nics=2, where a ring has a quarter of the rails to leave by. -->
<scenario version="1" name="Tensor parallelism across nodes">
  <topology ref="dgx-a100"/>
  <workload ref="gpt3-175b">
    <training global-batch="256"/>
  </workload>
  <plan gpus="512" tp="16" pp="8"/>
</scenario>
