types = ["PER", "LOC", "ORG"]
