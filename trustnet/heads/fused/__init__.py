"""The default head: trees and linear models, stacked and calibrated."""
