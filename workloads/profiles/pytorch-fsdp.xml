<!-- Eager PyTorch with FSDP and a 2023 Triton attention kernel, reducing gradients in 16 bits. -->
<software version="1" profile="megatron-core" attention-kernel="early" fp32-gradients="never"
          fused-accumulation="false"/>
