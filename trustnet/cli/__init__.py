"""The commands. Their signatures and docstrings are the flags and the help; their imports wait until they run."""

# The help of the options that many commands share.
SHARED_HELP = {
    "config": "A YAML file: how the data is read, and keys in place of those of the method.",
    "labels": "A table of user_id and label, which goes before any labels in the data.",
    "genuine": "The label of genuine accounts, where its spelling is not a usual one.",
    "device": "auto, cpu, cuda or cuda:N.",
    "fake_share": "The share of fakes that you expect, such as 0.02. By default, that of training.",
    "precision": "The least probability that gets the verdict fake. By default 0.7.",
}
