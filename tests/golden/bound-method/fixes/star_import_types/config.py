hidden = 4
types = ["PER", "LOC", "ORG"]
