<!-- Qwen3 235B-A22B (Alibaba, 2025). -->
<workload version="1" name="qwen3-235b-a22b">
  <model layers="94" hidden="4096" ffn="12288" heads="64" kv-heads="4" head-dim="128" vocab="151936"
         mlp="gated" qk-norm="true">
    <moe experts="128" top-k="8" ffn="1536"/>
  </model>
  <training seq="4096" global-batch="2048" precision="bf16"/>
</workload>
