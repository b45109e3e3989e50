"""DeepTrust's MLP: a row of features to the odds that the account is fake."""
