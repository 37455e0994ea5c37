<!-- NVIDIA H200 SXM5, sold as 141 GB. -->
<gpu version="1" name="h200-sxm" like="h100-sxm"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="989TFLOP/s" fp8="1979TFLOP/s" memory="140GiB" memory-bandwidth="4800GB/s" sms="132"
     nvlink-bandwidth="450GB/s" power="700W"/>
