<!-- NVIDIA A100 SXM4 80 GB. -->
<gpu version="1" name="a100-80gb-sxm"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="312TFLOP/s" memory="80GiB" memory-bandwidth="2039000000000B/s" sms="108"
     nvlink-bandwidth="300GB/s" power="400W" kernel-latency="5.65us" gemm-efficiency="83.6%"
     gemm-ramp="136" gemm-small-tile="0.192" gemm-wave="40.7%" attention-efficiency="69.6%"
     attention-ramp="375" attention-tail="0.842" ampere-attention-efficiency="64.2%"
     ampere-attention-ramp="251" sustained-clock="97.1%" nvlink-efficiency="74.5%"
     collective-latency="1.44"/>
