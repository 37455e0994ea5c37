<!-- Megatron Core with Transformer Engine and NCCL, as of 2024 to 2026. -->
<software version="1" source="fitted to scenarios/measured, as docs/accuracy.md describes"
          selective="activations" nccl="true" sustained="true" gpu-spread="1.2%"
          attention-backward-speed="87.8%" memory-efficiency="68.6%" loss-passes="3.34"
          cast-passes="1.62" permute-passes="1.59" launch-time="69.1us" expert-launch="62.9%"
          routing-time="369us" pass-time="306us" step-time="21.4ms" collective-sms="18.6"
          send-sms="4" deepep-sms="20" nic-efficiency="94.5%" ring-efficiency="86.8%"
          tree-efficiency="60%" exchange-efficiency="88.7%" send-efficiency="90%"
          network-latency="1.66" chunk-latency="1.01us" nvls-latency="46us" switch-latency="300ns"
          range-low="92%" range-high="113%"
          validated="cp-exchange=alltoall cp-exchange=ring dispatcher=alltoall dispatcher=deepep flash-attention=true gpu=b200-sxm gpu=gb200 gpu=h100-sxm latent-attention moe-overlap precision=fp8 recompute=selective schedule=1f1b schedule=interleaved tensor-parallelism tp-overlap zero=1"
          validated-gpus="2304" validated-seq="131072"/>
