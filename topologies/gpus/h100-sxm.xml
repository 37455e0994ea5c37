<!-- NVIDIA H100 SXM5. -->
<gpu version="1" name="h100-sxm"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="989TFLOP/s" fp8="1979TFLOP/s" memory="79.11GiB" memory-bandwidth="3.35TB/s"
     cache="50MiB" sms="132" nvlink-bandwidth="450GB/s" host-bandwidth="64GB/s" power="700W"
     kernel-latency="3.74us" gemm-efficiency="78.1%" gemm-ramp="106" gemm-small-tile="0.0146"
     gemm-wave="14%" fp8-efficiency="78.3%" fp8-ramp="327" attention-efficiency="66.6%"
     attention-ramp="634" attention-tail="0.0534" attention-softmax="128"
     ampere-attention-efficiency="33.9%" ampere-attention-ramp="259" sustained-clock="84.6%"
     fp8-power="115.5%" attention-power="71%" nvlink-efficiency="81%" nvls-efficiency="85.1%"
     tree-channel-bandwidth="36GB/s" collective-latency="1.04"/>
