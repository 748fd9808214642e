"""The likelihood, the list of candidates, their score and their average."""
