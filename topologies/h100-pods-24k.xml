<!-- 24,576 H100s in 8 non-blocking pods, 7:1 between pods. After the cluster in "The Llama 3 Herd of
     Models" (Meta, 2024): two nodes under each rack switch, and 192 racks in a pod. -->
<topology version="1" name="h100-pods-24k">
  <node gpu="h100-sxm" gpus="8" nic-bandwidth="400Gbps"/>
  <fabric wiring="tor" routing="spray">
    <tier name="leaf" nodes="2" oversubscription="1:1"/>
    <tier name="spine" nodes="384" oversubscription="7:1"/>
    <tier name="core" nodes="3072"/>
  </fabric>
</topology>
