<!-- DGX B200 nodes with 8 x 400G, on non-blocking rails that grow with the job. -->
<topology version="1" name="dgx-b200">
  <node gpu="b200-sxm" gpus="8" nic-bandwidth="400Gbps"/>
  <fabric wiring="rail" routing="spray">
    <tier name="leaf" nodes="32" oversubscription="1:1"/>
    <tier name="spine"/>
  </fabric>
</topology>
