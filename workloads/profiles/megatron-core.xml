<!-- Megatron Core with Transformer Engine and NCCL, as of 2024 to 2026. -->
<software version="1" source="fitted to scenarios/measured, as docs/accuracy.md describes"
          loss-kernel="native" fused-router="true" fused-experts="true" padding-copies="true"
          selective="activations" weight-gathers="on-demand" double-buffer="true"
          late-replica-sums="true" padded-shards="true" weight-remainders="true"
          synced-passes="false" awaited-forwards="true" sustained="true" gpu-spread="1.4%"
          host-spread="5.6%" attention-backward-speed="87.1%" memory-efficiency="93%"
          sm-bandwidth="60.7GB/s" cache-share="49.5%" score-time="0.369ns" cast-passes="1.22"
          permute-passes="1.66" launch-time="117us" backward-launch="68.2%" launch-gap="5.07us"
          collective-launch="1.97" sharding-time="797us" overlap-launch="1.46"
          expert-launch="31.3%" routing-time="287us" pass-time="453us" step-time="14ms"
          graph-step-time="3.7ms" step-jitter="73.2%" fragmentation="2.7%" te-loss="false"
          nccl="true" pat="true" collective-sms="26.2" send-sms="4" deepep-sms="20"
          hybridep-sms="24" hybridep-network-sms="8" nic-efficiency="93%" ring-efficiency="81.7%"
          tree-efficiency="60%" exchange-efficiency="91.4%" deepep-efficiency="84%"
          send-efficiency="90%" network-latency="1.78" chunk-latency="2.39us" ring-overlap="18.3%"
          ring-tail="25.2%" nvls-latency="42.8us" switch-latency="300ns" range-low="93%"
          range-high="111%" range-host="25%" range-traffic="31%" range-experts="3%"
          range-unvalidated="5%"
          validated="cp-exchange=alltoall cp-exchange=ring cuda-graphs=layers cuda-graphs=step dispatcher=alltoall dispatcher=deepep dispatcher=hybridep flash-attention=true fp8-recipe=block fp8-recipe=mx gpu=b200-sxm gpu=b300-sxm gpu=gb200 gpu=gb300 gpu=h100-sxm gpu=h800-sxm latent-attention moe-overlap offload-layers oversubscription precision=fp8 recompute=modules recompute=selective schedule=1f1b schedule=dualpipe schedule=interleaved sliding-window tensor-parallelism tp-overlap zero=1 zero=2 zero=3"
          validated-gpus="16384" validated-seq="131072">
  <before release="2024-09" weight-gathers="ahead" pat="false"/>
  <before release="2025-04" loss-kernel="plain" handoff-time="35us"/>
  <before release="2025-08" fused-router="false"/>
  <before release="2026-05" fused-experts="false" padded-shards="false" awaited-forwards="false"/>
  <before release="2026-07" loss-kernel="te" in-place-loss="true" te-loss="true"/>
</software>
