<!-- One GPU of an NVIDIA GB200, sold as 186 GB. -->
<gpu version="1" name="gb200" like="b200-sxm"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="2500TFLOP/s" fp8="5000TFLOP/s" fp4="10000TFLOP/s" memory="184.3GiB"
     memory-bandwidth="8TB/s" sms="152" nvlink-bandwidth="900GB/s" host-bandwidth="224GB/s"
     power="1.2kW" kernel-latency="2.99us" gemm-efficiency="69.4%" gemm-ramp="27.1"
     gemm-small-tile="0.0689" gemm-wave="29.9%" fp8-efficiency="66%" fp8-ramp="205"
     attention-efficiency="57.1%" attention-ramp="441" attention-tail="0.765"
     sustained-clock="74.3%" nvls-efficiency="59%"/>
