<!-- DeepSeek-V3 (DeepSeek-AI, 2024), without its prediction layer; model.mtp-layers=1 adds it. -->
<workload version="1" name="deepseek-v3">
  <model layers="61" hidden="7168" ffn="18432" heads="128" vocab="129280" mlp="gated">
    <mla q-rank="1536" kv-rank="512" nope-dim="128" rope-dim="64" v-dim="128"/>
    <moe experts="256" top-k="8" ffn="2048" shared-ffn="2048" dense-layers="3" groups="8"
         group-top-k="4"/>
  </model>
  <training seq="4096" global-batch="15360" precision="bf16"/>
</workload>
