<!-- Mixtral 8x7B (Mistral AI, 2023). -->
<workload version="1" name="mixtral-8x7b">
  <model layers="32" hidden="4096" ffn="14336" heads="32" kv-heads="8" vocab="32000" mlp="gated">
    <moe experts="8" top-k="2" ffn="14336"/>
  </model>
  <training seq="4096" global-batch="512" precision="bf16"/>
</workload>
