<!-- Megatron Core with Transformer Engine and NCCL, as of 2024 to 2026. -->
<software version="1" source="fitted to scenarios/measured, as docs/accuracy.md describes"
          fused-router="true" fused-experts="true" padding-copies="true" selective="activations"
          double-buffer="true" padded-shards="true" weight-remainders="true" synced-passes="false"
          sustained="true" gpu-spread="1.4%" host-spread="5.6%" attention-backward-speed="87%"
          memory-efficiency="90.2%" sm-bandwidth="69.1GB/s" cache-share="54.2%"
          score-time="0.397ns" loss-passes="1.88" cast-passes="1.19" permute-passes="1.38"
          launch-time="115us" backward-launch="68.8%" launch-gap="4.16us" collective-launch="2.03"
          overlap-launch="1.44" expert-launch="32.8%" routing-time="269us" pass-time="468us"
          step-time="14.9ms" graph-step-time="3.66ms" step-jitter="74.9%" fragmentation="2.7%" awaited-forwards="true"
          fused-loss-bytes="10"
          nccl="true" pat="true" collective-sms="26.4" send-sms="4" deepep-sms="20"
          hybridep-sms="24" hybridep-network-sms="8" nic-efficiency="92.7%"
          ring-efficiency="83.4%" tree-efficiency="60%" exchange-efficiency="95%"
          deepep-efficiency="87%" send-efficiency="90%" network-latency="1.74"
          chunk-latency="2.83us" ring-overlap="20.3%" nvls-latency="41.2us" switch-latency="300ns"
          range-low="93%" range-high="111%" range-host="30%" range-traffic="30%"
          range-experts="1%" range-unvalidated="5%"
          validated="cp-exchange=alltoall cp-exchange=ring cuda-graphs=layers cuda-graphs=step dispatcher=alltoall dispatcher=deepep dispatcher=hybridep flash-attention=true fp8-recipe=block fp8-recipe=mx gpu=b200-sxm gpu=b300-sxm gpu=gb200 gpu=gb300 gpu=h100-sxm gpu=h800-sxm latent-attention moe-overlap offload-layers oversubscription precision=fp8 recompute=modules recompute=selective schedule=1f1b schedule=dualpipe schedule=interleaved sliding-window tensor-parallelism tp-overlap zero=1 zero=2 zero=3"
          validated-gpus="16384" validated-seq="131072">
  <before release="2024-09" pat="false"/>
  <before release="2025-04" handoff-time="35us" fused-loss-bytes="6"/>
  <before release="2025-08" fused-router="false"/>
  <before release="2026-05" fused-experts="false" padded-shards="false" awaited-forwards="false"/>
  <before release="2026-07" fused-loss-bytes="2"/>
</software>
