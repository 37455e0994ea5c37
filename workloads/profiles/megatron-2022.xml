<!-- Megatron-LM of 2021 to 2022: unfused attention, dropout, blocking sends with scatter-gather. -->
<software version="1" profile="megatron-core" flash-attention="false" dropout="true"
          attention-kernel="early" fp32-gradients="always" p2p-overlap="false" scatter-gather="true"/>
