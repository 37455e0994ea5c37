<!-- NVIDIA H100 SXM5. -->
<gpu version="1" name="h100-sxm"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="989TFLOP/s" fp8="1979TFLOP/s" memory="80GiB" memory-bandwidth="3350GB/s" sms="132"
     nvlink-bandwidth="450GB/s" power="700W" gemm-efficiency="77%" nvls-efficiency="85%"/>
