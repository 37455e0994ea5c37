<!-- Rails keep traffic off the spines that top-of-rack wiring sends there. A leaf with 32 ports down
     reaches one NIC of 32 nodes, or all eight NICs of four. For the same switches wired the other
     way, set fabric.wiring=tor and leaf.nodes=4. -->
<scenario version="1" name="Rail against top-of-rack">
  <topology name="leaves with 32 ports down and 8 up">
    <node gpu="h100-sxm" gpus="8" nic-bandwidth="400Gbps"/>
    <fabric wiring="rail" routing="spray">
      <tier name="leaf" nodes="32" oversubscription="4:1"/>
      <tier name="spine"/>
    </fabric>
  </topology>
  <workload ref="qwen3-235b-a22b"/>
  <plan gpus="512" pp="4" ep="128" microbatches="16" recompute="full"/>
</scenario>
