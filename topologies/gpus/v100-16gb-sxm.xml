<!-- NVIDIA V100 SXM2 16 GB: the 32 GB part with half the memory, and the same borrowed curves. -->
<gpu version="1" name="v100-16gb-sxm" like="v100-32gb-sxm"
     source="pciutils/pciids@c1c1254, for the memory" memory="16GiB" sustained-clock="99.3%"/>
