<!-- One NVIDIA H200 NVL card, sold as 141 GB. No kernel timings were fitted for it, so it borrows
     the H200 SXM5's curves. Cards talk over PCIe; for NVLink bridges, of 450 GB/s among two or four
     cards, set nvlink.wiring=mesh, nvlink.domain and nvlink.bandwidth. -->
<gpu version="1" name="h200-nvl" like="h200-sxm"
     source="NVIDIA&apos;s H200 data sheet, as public repositories quote it; stas00/ml-engineering@744d01e18b79"
     bf16="835TFLOP/s" fp8="1671TFLOP/s" nvlink-bandwidth="64GB/s" nvlink-wiring="pcie"
     power="600W" sustained-clock="86.6%"/>
