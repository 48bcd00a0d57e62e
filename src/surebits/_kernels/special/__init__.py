"""The expected information and the regret."""
