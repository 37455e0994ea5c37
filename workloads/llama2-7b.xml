<!-- Llama 2 7B (Meta, 2023). -->
<workload version="1" name="llama2-7b">
  <model layers="32" hidden="4096" ffn="11008" heads="32" vocab="32000" mlp="gated"/>
  <training seq="4096" global-batch="1024" precision="bf16"/>
</workload>
