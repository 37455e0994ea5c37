<!-- Llama 3 70B (Meta, 2024). -->
<workload version="1" name="llama3-70b">
  <model layers="80" hidden="8192" ffn="28672" heads="64" kv-heads="8" vocab="128256" mlp="gated"/>
  <training seq="8192" global-batch="2048" precision="bf16"/>
</workload>
