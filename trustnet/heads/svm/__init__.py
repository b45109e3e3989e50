"""UCSSVM's head: an SVM on two credibilities."""
