<!-- Mixtral 8x22B (Mistral AI, 2024). -->
<workload version="1" name="mixtral-8x22b">
  <model layers="56" hidden="6144" ffn="16384" heads="48" kv-heads="8" vocab="32768" mlp="gated">
    <moe experts="8" top-k="2" ffn="16384"/>
  </model>
  <training seq="4096" global-batch="1024" precision="bf16"/>
</workload>
