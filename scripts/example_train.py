"""Measure the default detector on labelled accounts, and then train it: python scripts/example_train.py DATA MODEL"""

import sys

import trustnet

data, model = sys.argv[1:]
accounts = trustnet.read_accounts(data)

figures = trustnet.evaluate(accounts)
print(f"AUC {figures['auc']:.3f}, and calibration error {figures['calibration_error']:.3f}, by cross-validation")

trustnet.Detector().fit(accounts).save(model)
