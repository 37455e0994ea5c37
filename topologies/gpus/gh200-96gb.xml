<!-- The GPU of an NVIDIA GH200 with 96 GB of HBM3. No kernel timings were fitted for it, so it
     borrows the H100 SXM5's curves. It also borrows that part's power, since a superchip shares its
     own with the CPU. The host link is NVLink-C2C, and a node's superchips are a mesh. Its visible
     memory is in the H100 SXM5's proportion to what is sold. -->
<gpu version="1" name="gh200-96gb" like="h100-sxm" source="stas00/ml-engineering@744d01e18b79"
     memory="94.93GiB" memory-bandwidth="4TB/s" nvlink-wiring="mesh" host-bandwidth="450GB/s"
     sustained-clock="84.6%"/>
