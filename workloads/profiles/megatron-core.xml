<!-- Megatron Core with Transformer Engine and NCCL, as of 2024 to 2026. -->
<software version="1" nccl="true" sustained="true" launch-time="10us" routing-time="200us"
          collective-sms="12" send-sms="4" deepep-sms="20" nic-efficiency="97%" ring-efficiency="90%"
          tree-efficiency="80%" exchange-efficiency="96%" send-efficiency="90%" nvls-latency="25us"
          switch-latency="300ns" attention-backward-speed="85%" loss-passes="2" memory-efficiency="75%"/>
