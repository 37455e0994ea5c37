<!-- NVIDIA H800 SXM5: the H100's die and memory with less NVLink. No trustworthy power figure was
     found, so it has the H100's. -->
<gpu version="1" name="h800-sxm" like="h100-sxm"
     source="philisun.com and tumgag.com, for the NVLink rate" bf16="989TFLOP/s" fp8="1979TFLOP/s"
     memory="79.11GiB" memory-bandwidth="3.35TB/s" sms="132" nvlink-bandwidth="200GB/s"
     sustained-clock="84.6%"/>
