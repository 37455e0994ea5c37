<!-- NVIDIA V100 SXM2 32 GB. It has no bf16: the peak is fp16's. No kernel timings were fitted for it,
     so it borrows the A100's curves. -->
<gpu version="1" name="v100-32gb-sxm" like="a100-80gb-sxm"
     source="stas00/ml-engineering@744d01e18b79; RajBhope/gpu-runtime-predictor" bf16="125TFLOP/s"
     memory="32GiB" memory-bandwidth="900GB/s" cache="6MiB" sms="80" nvlink-bandwidth="150GB/s"
     host-bandwidth="16GB/s" power="300W" sustained-clock="99.3%" tree-channel-bandwidth="10GB/s"/>
