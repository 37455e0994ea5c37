<!-- Eager PyTorch with FSDP and a 2023 Triton attention kernel, reducing gradients in 16 bits. -->
<software version="1" source="fitted to scenarios/measured, as docs/accuracy.md describes"
          profile="megatron-core" attention-kernel="ampere" selective="attention"
          recompute-stops-early="true" fp32-gradients="never" fused-accumulation="false"
          attention-speed="65.9%" memory-efficiency="55.6%" launch-time="25us" range-low="92%"
          range-high="113%"
          validated="flash-attention=true gpu=a100-80gb-sxm gpu=h100-sxm recompute=full zero=3"
          validated-gpus="64" validated-seq="8192"/>
