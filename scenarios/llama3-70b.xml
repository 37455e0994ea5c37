<!-- Llama 3 70B on 1,024 H100s, with a usual plan. Tensor parallelism fills the node, the pipeline
     is short, and the rest is data parallelism. -->
<scenario version="1" name="Llama 3 70B on 1,024 H100s">
  <topology ref="dgx-h100"/>
  <workload ref="llama3-70b"/>
  <plan gpus="1024" tp="8" pp="4"/>
</scenario>
