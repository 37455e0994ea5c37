<!-- One GPU of an NVIDIA GB300, sold as 288 GB. -->
<gpu version="1" name="gb300" like="gb200"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="2500TFLOP/s" fp8="5000TFLOP/s" fp4="15000TFLOP/s" memory="276.5GiB"
     memory-bandwidth="8TB/s" sms="152" nvlink-bandwidth="900GB/s" power="1.4kW"
     kernel-latency="2.75us" gemm-efficiency="79.1%" gemm-ramp="55.5" gemm-small-tile="0.0608"
     gemm-wave="54.6%" fp8-efficiency="80.8%" fp8-ramp="281" attention-efficiency="73.6%"
     attention-ramp="616" attention-tail="0.794" attention-softmax="128" sustained-clock="75.1%"
     nvls-efficiency="68.4%"/>
