<!-- For reasoning on paper: nominal link rates, no latency unless stated, rings, free overlap. Kernels
     still take the time that the GPU's curves give. The settings' own defaults say the rest; these
     are not ideal by default, lest a stored profile that lacks them promise that a job fits. -->
<software version="1" fixed-expert-buffers="false" loss-passes="1" fragmentation="0%"
          context-memory="0B" communicator-memory="0B" overlap-buffers="0" peer-memory="0B"
          framework="any" host-link-efficiency="100%"/>
