<!-- torchtitan: FSDP2, DTensor's tensor parallelism and PyTorch's pipelines, under torch.compile. -->
<software version="1" profile="megatron-core"
          source="fitted to scenarios/measured, as docs/accuracy.md describes" compile="true"
          fused-elementwise="compiled" fused-loss="compiled" loss-kernel="lean" loss-chunks="8"
          fused-norms="false" fused-router="false" fused-experts="false" fused-probs="false"
          padding-copies="false" fixed-expert-buffers="false" cached-casts="false"
          quantized-gathers="false" early-gathers="true" regather-kv="false" selective="attention"
          kept-collectives="compiled" fp32-gradients="always" fused-accumulation="false"
          tp-backward-overlap="false" weight-gathers="ahead" deferred-reduction="true"
          double-buffer="false" late-replica-sums="false" replica-buffers="true"
          shard-copies="true" fp32-shards="true" awaited-forwards="false" static-receives="true"
          kept-sends="true" attention-speed="77.6%" eager-passes="1.95" eager-loss-bytes="14"
          cast-passes="1.5" launch-time="70.6us" backward-launch="50%" collective-launch="4.01"
          handoff-time="35us" overlap-buffers="0" framework="torchtitan"
          features="tp+cp+pp+ep+zero-0+zero-2+zero-3+shard-size+layout+tp-overlap+dp-overlap+offload-optimizer+muon+bf16-moments+microbatch-group+uneven-stages+pp-with-zero-2+pp-with-dp-overlap+cp-with-tp-or-pp+zb-with-sequence-parallel"
          layer-kinds="transformer+delta-net+gated-attention" schedules="1f1b+gpipe+interleaved"
          recomputes="none+full+per-op" dispatchers="alltoall+deepep+hybridep"
          cp-exchanges="allgather" precisions="bf16+fp8+fp32+fp4" graph-scopes="none+step"
          range-low="91%" range-high="124%" range-host="25%" range-traffic="31%"
          range-experts="3%" range-unvalidated="5%"
          validated="cp-exchange=ring flash-attention=true gpu=h100-96gb-500w gpu=h200-sxm power-cap precision=fp8 recompute=full recompute=per-op schedule=1f1b schedule=interleaved tensor-parallelism tp-overlap zero=2 zero=3"
          validated-gpus="512" validated-seq="262144">
  <before release="2025-04" attention-kernel="ampere" fused-loss="never"/>
  <before release="2025-09" recompute-stops-early="true"/>
  <before release="2025-10" attention-kernel="best-from-blackwell" kept-logits="true"
          kept-sends="false"/>
  <before release="2026-02" repeat-kv="true" cp-exchanges="ring+allgather"/>
  <before release="2026-05" quantized-gathers="true" loss-chunks="1"
          features="tp+cp+pp+ep+zero-0+zero-2+zero-3+shard-size+layout+tp-overlap+dp-overlap+offload-optimizer+fp8-weights+bf16-moments+etp+microbatch-group+uneven-stages+pp-with-zero-2+pp-with-dp-overlap+cp-with-tp-or-pp+zb-with-sequence-parallel"/>
  <before release="2026-06" layer-kinds="transformer"
          schedules="1f1b+gpipe+interleaved+zb-v+dualpipe-v"/>
  <before release="2026-08" regather-kv="true" batch-first="true"
          features="tp+cp+pp+ep+zero-0+zero-2+zero-3+shard-size+layout+tp-overlap+dp-overlap+offload-optimizer+bf16-moments+microbatch-group+uneven-stages+pp-with-zero-2+pp-with-dp-overlap+cp-with-tp-or-pp+zb-with-sequence-parallel"
          kept-collectives="always" graph-scopes="none"/>
</software>
