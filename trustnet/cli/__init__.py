"""The command line. A command's signature and docstring give its options and help. It imports only when it runs."""

# The help of the arguments that many commands share. A command's own docstring overrides it.
SHARED_HELP = {
    "data": "A data folder, a table or an export.",
    "config": "A YAML file of column mappings and method settings.",
    "labels": "A table of user_id and label. It overrides labels in DATA.",
    "genuine": "The label of genuine accounts, if it is not recognised.",
    "device": "auto, cpu, cuda or cuda:N.",
    "fake_share": "The share of fakes that you expect, such as 0.02 (default: the model's).",
    "precision": "The lowest probability that gets the verdict fake (default: 0.7).",
    "false_alarms": "The share of genuine accounts that may get the verdict fake, such as 0.01.",
    "audit": "Labels of a random sample, from which --false-alarms takes its threshold.",
    "model": "A model folder, or hf://OWNER/NAME (default: the general model).",
    "seed": "The seed of training (default: the method's, which is 0).",
}
