<!-- Hash collisions slow an MoE job on a fabric with no oversubscription. ECMP pins each connection
     to one uplink, and an all-to-all waits for the fullest. Compare with fabric.routing=spray or
     flowlet, or with collectives.queue-pairs=16. -->
<scenario version="1" name="Experts under ECMP">
  <topology name="a switch for each node, non-blocking">
    <node gpu="h100-sxm" gpus="8" nic-bandwidth="400Gbps"/>
    <fabric wiring="tor" routing="ecmp">
      <tier name="leaf" nodes="1" oversubscription="1:1"/>
      <tier name="spine"/>
    </fabric>
  </topology>
  <workload ref="mixtral-8x7b"/>
  <plan gpus="64" tp="4" pp="2" ep="8" microbatches="8" micro-batch="2"/>
</scenario>
