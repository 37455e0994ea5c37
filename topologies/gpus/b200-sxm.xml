<!-- NVIDIA B200 SXM, sold as 180 GB. -->
<gpu version="1" name="b200-sxm"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="2250TFLOP/s" fp8="4500TFLOP/s" fp4="9000TFLOP/s" memory="178.35GiB"
     memory-bandwidth="7.7TB/s" cache="126MiB" sms="148" nvlink-bandwidth="900GB/s"
     host-bandwidth="64GB/s" power="1kW" kernel-latency="2.8us" gemm-efficiency="69.7%"
     gemm-ramp="22.5" gemm-small-tile="0.0771" gemm-wave="39.4%" fp8-efficiency="72.4%"
     fp8-ramp="249" attention-efficiency="60.8%" attention-ramp="548" attention-tail="0.796"
     attention-softmax="256" sustained-clock="70.6%" fp8-power="80.9%" attention-power="71%"
     nvlink-efficiency="78.2%" nvls-efficiency="71.8%" tree-channel-bandwidth="24GB/s"
     collective-latency="1.49"/>
