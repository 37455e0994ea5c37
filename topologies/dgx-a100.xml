<!-- DGX A100 80 GB nodes with 8 x 200G, on non-blocking rails that grow with the job. -->
<topology version="1" name="dgx-a100">
  <node gpu="a100-80gb-sxm" gpus="8" nic-bandwidth="200Gbps"/>
  <fabric wiring="rail" routing="spray">
    <tier name="leaf" nodes="20" oversubscription="1:1"/>
    <tier name="spine"/>
  </fabric>
</topology>
