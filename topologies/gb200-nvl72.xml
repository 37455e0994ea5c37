<!-- NVL72 racks of 18 nodes with 4 x 400G, on non-blocking rails that grow with the job. -->
<topology version="1" name="gb200-nvl72">
  <node gpu="gb200" gpus="4" nic-bandwidth="400Gbps"/>
  <nvlink domain="72"/>
  <fabric wiring="rail" routing="spray">
    <tier name="leaf" nodes="18" oversubscription="1:1"/>
    <tier name="spine"/>
  </fabric>
</topology>
