<!-- Megatron Core with Transformer Engine and NCCL, as of 2024 to 2026. -->
<software version="1" selective="activations" nccl="true" sustained="true" gpu-spread="1.2%" attention-backward-speed="87.9%"
          memory-efficiency="68.5%" loss-passes="3.33" cast-passes="1.59" permute-passes="1.67"
          launch-time="70.7us" expert-launch="56.4%" routing-time="366us" pass-time="314us"
          step-time="22.1ms" collective-sms="18.4" send-sms="4" deepep-sms="20"
          nic-efficiency="93.9%" ring-efficiency="89.5%" tree-efficiency="60%"
          exchange-efficiency="88.8%" send-efficiency="90%" network-latency="1.67"
          chunk-latency="1.01us" nvls-latency="46.1us" switch-latency="300ns" range-low="91%"
          range-high="114%"
          validated="cp-exchange=alltoall cp-exchange=ring dispatcher=alltoall dispatcher=deepep flash-attention=true gpu=b200-sxm gpu=gb200 gpu=h100-sxm latent-attention moe-overlap precision=fp8 recompute=selective schedule=1f1b schedule=interleaved tensor-parallelism tp-overlap zero=1"
          validated-gpus="2304" validated-seq="131072"/>
