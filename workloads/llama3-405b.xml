<!-- Llama 3 405B (Meta, 2024). -->
<workload version="1" name="llama3-405b">
  <model layers="126" hidden="16384" ffn="53248" heads="128" kv-heads="8" vocab="128256" mlp="gated"/>
  <training seq="8192" global-batch="2048" precision="bf16"/>
</workload>
