<!-- GPT-3 175B (Brown et al., 2020), with the vocabulary padded as in Megatron's scripts. -->
<workload version="1" name="gpt3-175b">
  <model layers="96" hidden="12288" ffn="49152" heads="96" vocab="51200" mlp="plain"
         tied-embeddings="true" positions="2048" bias="true"/>
  <training seq="2048" global-batch="1536" precision="bf16"/>
</workload>
