<!-- One NVIDIA H100 NVL card, sold as 94 GB. No kernel timings were fitted for it, so it borrows
     the H100 SXM5's curves. Its visible memory is in the H100 SXM5's proportion to what is sold.
     Cards talk over PCIe; for NVLink bridges, of 300 GB/s to one other card, set
     nvlink.wiring=mesh, nvlink.domain and nvlink.bandwidth. -->
<gpu version="1" name="h100-nvl" like="h100-sxm"
     source="NVIDIA&apos;s H100 data sheet, as public repositories quote it; stas00/ml-engineering@744d01e18b79"
     bf16="835TFLOP/s" fp8="1671TFLOP/s" memory="92.95GiB" memory-bandwidth="3.9TB/s"
     nvlink-bandwidth="64GB/s" nvlink-wiring="pcie" power="400W" sustained-clock="68.8%"/>
