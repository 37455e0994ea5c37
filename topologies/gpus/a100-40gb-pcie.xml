<!-- NVIDIA A100 PCIe 40 GB. No kernel timings were fitted for it, so it borrows the SXM4 80 GB
     part's curves. Cards talk over PCIe; for NVLink bridges, of 300 GB/s to one other card, set
     nvlink.wiring=mesh, nvlink.domain and nvlink.bandwidth. -->
<gpu version="1" name="a100-40gb-pcie" like="a100-40gb-sxm"
     source="stas00/ml-engineering@744d01e18b79; NVIDIA&apos;s data sheet and nvidia-smi, as public repositories quote them"
     nvlink-bandwidth="32GB/s" nvlink-wiring="pcie" power="250W" sustained-clock="86.6%"/>
