"""Adapt the general model from a few labels: python scripts/example_finetune.py DATA LABELS.csv MODEL"""

import sys

import trustnet

data, labels, model = sys.argv[1:]
accounts = trustnet.read_accounts(data, labels=labels)

detector = trustnet.load().finetune(accounts)
detector.save(model)

print("Label these next:", *detector.suggest(accounts, count=10)["user_id"])
