<!-- Eager PyTorch with FSDP and a 2023 Triton attention kernel, reducing gradients in 16 bits. -->
<software version="1" profile="megatron-core" attention-kernel="ampere" selective="attention"
          fp32-gradients="never" fused-accumulation="false" attention-speed="72.5%"
          memory-efficiency="56.8%" launch-time="25us" range-low="89%" range-high="117%"
          validated="flash-attention=true gpu=a100-80gb-sxm gpu=h100-sxm recompute=full zero=3"
          validated-gpus="64" validated-seq="8192"/>
