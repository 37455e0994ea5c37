<!-- For reasoning on paper: nominal link rates, no latency unless stated, rings, free overlap. Kernels
     still take the time that the GPU's curves give. These are the settings' own defaults. -->
<software version="1"/>
