<!-- Llama 3 8B (Meta, 2024). -->
<workload version="1" name="llama3-8b">
  <model layers="32" hidden="4096" ffn="14336" heads="32" kv-heads="8" vocab="128256" mlp="gated"/>
  <training seq="8192" global-batch="512" precision="bf16"/>
</workload>
