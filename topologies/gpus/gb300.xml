<!-- One GPU of an NVIDIA GB300, sold as 288 GB. -->
<gpu version="1" name="gb300" like="gb200"
     source="stas00/ml-engineering@744d01e18b79; ai-dynamo/aiconfigurator@095f58a51c4c"
     bf16="2500TFLOP/s" fp8="5000TFLOP/s" memory="277.5GiB" memory-bandwidth="8000GB/s" sms="152"
     nvlink-bandwidth="900GB/s" power="1400W"/>
