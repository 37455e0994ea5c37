<!-- NVIDIA H200 SXM5, sold as 141 GB. -->
<gpu version="1" name="h200-sxm" like="h100-sxm"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="989TFLOP/s" fp8="1979TFLOP/s" memory="139.8GiB" memory-bandwidth="4.8TB/s" sms="132"
     nvlink-bandwidth="450GB/s" power="700W" kernel-latency="3.2us" gemm-efficiency="74.6%"
     gemm-ramp="64.2" gemm-small-tile="0.01" gemm-wave="24.4%" fp8-efficiency="78.6%"
     fp8-ramp="295" attention-efficiency="65.7%" attention-ramp="563" attention-tail="0.0482"
     sustained-clock="86.1%"/>
