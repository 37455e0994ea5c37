<!-- NVIDIA B200 SXM, sold as 180 GB. -->
<gpu version="1" name="b200-sxm"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="2250TFLOP/s" fp8="4500TFLOP/s" memory="179GiB" memory-bandwidth="7700GB/s" sms="148"
     nvlink-bandwidth="900GB/s" power="1000W" gemm-efficiency="70%" nvls-efficiency="80%" nvlink-efficiency="76%"/>
