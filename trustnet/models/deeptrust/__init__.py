"""DeepTrust's MLP, which classifies an account from a row of features."""
