<!-- Megatron-LM of 2021 to 2022: unfused attention, dropout, blocking sends with scatter-gather. -->
<software version="1" profile="megatron-core"
          source="fitted to scenarios/measured, as docs/accuracy.md describes" loss-kernel="plain"
          fused-norms="false" fused-router="false" fused-experts="false" flash-attention="false"
          attention-kernel="ampere" selective="attention" dropout="true" fp32-gradients="always" weight-gathers="ahead"
          synced-passes="true" p2p-overlap="false" awaited-forwards="false" scatter-gather="true"
          launch-time="70.6us" backward-launch="50%" collective-launch="0.479" handoff-time="35us"
          step-time="2.48ms" features="tp+pp+zero-0+zero-1+dp-overlap+recompute-layers"
          layer-kinds="transformer" schedules="1f1b+interleaved" recomputes="none+selective+full"
          dispatchers="alltoall" precisions="bf16+fp16+fp8+fp32" graph-scopes="none" pat="false"
          range-low="93%" range-high="111%" range-host="24%" range-traffic="31%"
          range-experts="3%" range-unvalidated="5%"
          validated="flash-attention=false gpu=a100-80gb-sxm recompute=full recompute=selective schedule=1f1b schedule=interleaved schedule=zb-h1 schedule=zb-h2 schedule=zb-v tensor-parallelism zero=0 zero=1"
          validated-gpus="3072" validated-seq="2048"/>
