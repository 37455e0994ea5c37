<!-- Megatron Core with Transformer Engine and NCCL, as of 2024 to 2026. -->
<software version="1" selective="activations" nccl="true" sustained="true" gpu-spread="1%"
          grouped-gemm-speed="100%" pieced-gemm-speed="98.5%" attention-backward-speed="85.2%"
          memory-efficiency="68.3%" loss-passes="3.61" cast-passes="1.63" permute-passes="1.64"
          launch-time="53.6us" routing-time="386us" pass-time="229us" step-time="33.8ms"
          collective-sms="18.6" send-sms="4" deepep-sms="20" nic-efficiency="93.8%"
          ring-efficiency="87.4%" tree-efficiency="45.3%" exchange-efficiency="88.7%"
          send-efficiency="90%" network-latency="1.61" chunk-latency="952ns" nvls-latency="46.4us"
          switch-latency="300ns" range-low="89%" range-high="117%"
          validated="cp-exchange=alltoall cp-exchange=ring dispatcher=alltoall dispatcher=deepep flash-attention=true gpu=b200-sxm gpu=gb200 gpu=h100-sxm latent-attention moe-overlap precision=fp8 recompute=selective schedule=1f1b schedule=interleaved tensor-parallelism tp-overlap zero=1"
          validated-gpus="2304" validated-seq="131072"/>
