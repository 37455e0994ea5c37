<!-- Megatron-DeepSpeed: megatron-2022's layers under DeepSpeed's pipeline engine and ZeRO. -->
<software version="1" profile="megatron-2022"
          source="fitted to scenarios/measured, as docs/accuracy.md describes" fused-loss="never"
          fused-probs="false" cached-casts="false" fp32-gradients="with-bf16"
          fused-accumulation="false" tp-backward-overlap="false" scatter-gradients="false"
          weight-gathers="blocking" narrow-reductions="true" double-buffer="false"
          sharded-bf16-pipeline="true" eager-loss-bytes="10" send-time="451us"
          features="tp+cp+pp+ep+zero-0+zero-1+zero-2+zero-3+dp-overlap+offload-optimizer+etp+uneven-stages+zero-1-with-dp-overlap"
          sharded-experts="false" layer-kinds="transformer" schedules="1f1b+zb-h1"
          cp-exchanges="alltoall" range-low="93%" range-high="111%" range-host="24%"
          range-traffic="31%" range-experts="3%" range-unvalidated="5%"
          validated="flash-attention=false gpu=a100-40gb-sxm gpu=a100-80gb-sxm recompute=full schedule=1f1b tensor-parallelism tensor-parallelism-across-domains zero=0"
          validated-gpus="512" validated-seq="2048"/>
