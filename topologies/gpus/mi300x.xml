<!-- AMD Instinct MI300X. No kernel timings were fitted for it: the efficiencies are its best published
     matmul, 668 of 1,307 TFLOP/s. Its links are a mesh of 7 x 64 GB/s. -->
<gpu version="1" name="mi300x" source="stas00/ml-engineering@744d01e18b79" bf16="1307TFLOP/s"
     fp8="2610TFLOP/s" memory="192GiB" memory-bandwidth="5.3TB/s" cache="256MiB" sms="304"
     nvlink-bandwidth="448GB/s" nvlink-wiring="mesh" host-bandwidth="64GB/s" power="750W"
     gemm-efficiency="51%" fp8-efficiency="51%" attention-efficiency="43%" sustained-clock="90.7%"/>
