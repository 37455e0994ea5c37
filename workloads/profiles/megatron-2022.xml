<!-- Megatron-LM of 2021 to 2022: unfused attention, dropout, blocking sends with scatter-gather. -->
<software version="1" source="fitted to scenarios/measured, as docs/accuracy.md describes"
          profile="megatron-core" flash-attention="false" attention-kernel="ampere"
          selective="attention" dropout="true" fp32-gradients="always" p2p-overlap="false"
          scatter-gather="true" memory-efficiency="72.9%" softmax-passes="1.11" launch-time="25us"
          collective-speed="28.7%" range-low="92%" range-high="113%"
          validated="flash-attention=false gpu=a100-80gb-sxm recompute=full recompute=selective schedule=1f1b schedule=interleaved schedule=zb-h1 schedule=zb-h2 tensor-parallelism zero=0 zero=1"
          validated-gpus="3072" validated-seq="2048"/>
