<!-- NVIDIA H100 PCIe 80 GB. No kernel timings were fitted for it, so it borrows the SXM5 part's
     curves. Cards talk over PCIe; for NVLink bridges, of 300 GB/s to one other card, set
     nvlink.wiring=mesh, nvlink.domain and nvlink.bandwidth. -->
<gpu version="1" name="h100-pcie" like="h100-sxm"
     source="stas00/ml-engineering@744d01e18b79; NVIDIA&apos;s product brief PB-11133-001"
     bf16="756TFLOP/s" fp8="1513TFLOP/s" memory-bandwidth="2TB/s" sms="114"
     nvlink-bandwidth="64GB/s" nvlink-wiring="pcie" power="350W" sustained-clock="67.3%"/>
