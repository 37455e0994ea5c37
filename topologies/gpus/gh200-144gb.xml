<!-- The GPU of an NVIDIA GH200 with 144 GB of HBM3e. No kernel timings were fitted for it, so it
     borrows the H200 SXM5's curves. It also borrows that part's power, since a superchip shares its
     own with the CPU. The host link is NVLink-C2C, and a node's superchips are a mesh. -->
<gpu version="1" name="gh200-144gb" like="h200-sxm" source="stas00/ml-engineering@744d01e18b79"
     nvlink-wiring="mesh" host-bandwidth="450GB/s" sustained-clock="86.1%"/>
