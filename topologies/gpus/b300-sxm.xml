<!-- NVIDIA B300 SXM, sold as 288 GB, with the GB300's curves. -->
<gpu version="1" name="b300-sxm" like="gb300"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="2250TFLOP/s" fp8="4500TFLOP/s" fp4="14000TFLOP/s" memory="267.7GiB"
     memory-bandwidth="7.75TB/s" sms="148" nvlink-bandwidth="900GB/s" host-bandwidth="64GB/s"
     power="1.1kW" sustained-clock="69.2%"/>
