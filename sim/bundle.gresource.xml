<?xml version="1.0" encoding="UTF-8"?>
<!-- The files that are compiled into the program, by their paths in the source tree. -->
<gresources>
  <gresource prefix="/railyard">
    <file>scenarios/llama3-70b.xml</file>
    <file>topologies/dgx-a100.xml</file>
    <file>topologies/dgx-b200.xml</file>
    <file>topologies/dgx-h100.xml</file>
    <file>topologies/dgx-h200.xml</file>
    <file>topologies/gb200-nvl72.xml</file>
    <file>topologies/gpus/a100-40gb-sxm.xml</file>
    <file>topologies/gpus/a100-80gb-sxm.xml</file>
    <file>topologies/gpus/b200-sxm.xml</file>
    <file>topologies/gpus/b300-sxm.xml</file>
    <file>topologies/gpus/gb200.xml</file>
    <file>topologies/gpus/gb300.xml</file>
    <file>topologies/gpus/h100-sxm.xml</file>
    <file>topologies/gpus/h200-sxm.xml</file>
    <file>topologies/gpus/h800-sxm.xml</file>
    <file>topologies/gpus/mi300x.xml</file>
    <file>topologies/gpus/v100-32gb-sxm.xml</file>
    <file>topologies/h100-pods-24k.xml</file>
    <file>workloads/deepseek-v3.xml</file>
    <file>workloads/gpt3-175b.xml</file>
    <file>workloads/llama2-7b.xml</file>
    <file>workloads/llama3-405b.xml</file>
    <file>workloads/llama3-70b.xml</file>
    <file>workloads/llama3-8b.xml</file>
    <file>workloads/mixtral-8x22b.xml</file>
    <file>workloads/mixtral-8x7b.xml</file>
    <file>workloads/profiles/ideal.xml</file>
    <file>workloads/profiles/megatron-2022.xml</file>
    <file>workloads/profiles/megatron-core.xml</file>
    <file>workloads/profiles/pytorch-fsdp.xml</file>
    <file>workloads/qwen3-235b-a22b.xml</file>
  </gresource>
</gresources>
