<!-- NVIDIA A100 SXM4 80 GB. -->
<gpu version="1" name="a100-80gb-sxm"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="312TFLOP/s" memory="79.25GiB" memory-bandwidth="2039000000000B/s" cache="40MiB"
     sms="108" nvlink-bandwidth="300GB/s" host-bandwidth="32GB/s" power="400W"
     kernel-latency="5.65us" gemm-efficiency="83.6%" gemm-ramp="136" gemm-small-tile="0.192"
     gemm-wave="40.7%" attention-efficiency="69.6%" attention-ramp="375" attention-tail="0.842"
     attention-softmax="64" ampere-attention-efficiency="66.2%" ampere-attention-ramp="253"
     sustained-clock="95.9%" attention-power="71%" nvlink-efficiency="74.9%"
     tree-channel-bandwidth="17.8GB/s" collective-latency="1.44"/>
