<!-- One slow GPU in 1,024 sets the pace of them all. Its tensor group waits for it, then its
     pipeline, then every replica. Compare with slow-gpu.factor=1. -->
<scenario version="1" name="One straggler">
  <topology ref="dgx-h100"/>
  <workload ref="llama3-70b"/>
  <plan gpus="1024" tp="8" pp="4"/>
  <faults>
    <slow-gpu rank="137" factor="1.5"/>
  </faults>
</scenario>
