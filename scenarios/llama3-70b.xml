<!-- Llama 3 70B on 1,024 H100s: tensor parallelism in the node, a short pipeline, the rest data. -->
<scenario version="1" name="Llama 3 70B on 1,024 H100s">
  <topology ref="dgx-h100"/>
  <workload ref="llama3-70b"/>
  <plan gpus="1024" tp="8" pp="4"/>
</scenario>
