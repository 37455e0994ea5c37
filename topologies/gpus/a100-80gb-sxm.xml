<!-- NVIDIA A100 SXM4 80 GB. -->
<gpu version="1" name="a100-80gb-sxm"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="312TFLOP/s" memory="80GiB" memory-bandwidth="2039GB/s" sms="108"
     nvlink-bandwidth="300GB/s" power="400W" gemm-efficiency="84%" attention-efficiency="70%" collective-latency="1.4"/>
