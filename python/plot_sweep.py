"""Plots how Llama 3 70B's throughput depends on tensor and pipeline parallelism, in sweep.png."""

import railyard

sweep = railyard.sweep(
    {"workload": "llama3-70b", "plan.gpus": 512},
    vary={"plan.tp": [2, 4, 8], "plan.pp": [2, 4, 8, 16]},
)
runs = sweep.to_frame()
fitting = runs[runs["memory.fits"].eq(True)]  # a row that cannot run has no value here
table = fitting.pivot(index="plan.pp", columns="plan.tp", values="tflops_per_gpu")
axes = table.plot(marker="o", xticks=table.index, ylabel="TFLOP/s per GPU", title="Plans that fit")
axes.figure.savefig("sweep.png")
