"""No answer depends on the order of the questions, however they depend on each other."""

import random

import pytest

from dpfix.analysis.solver import Remembering, query


class Graph(Remembering):
    def __init__(self, edges):
        super().__init__()
        self.edges = edges

    @query("reach")
    def reached(self, start):
        return [start, *(end for step in self.edges[start] for end in self.reached(step))]


def by_search(edges, start):
    found = [start]
    for each in found:
        found += [step for step in edges[each] if step not in found]
    return set(found)


@pytest.mark.parametrize("seed", range(20))
def test_cycles_give_whole_answers_in_any_order(seed):
    chance = random.Random(seed)
    edges = [chance.sample(range(30), chance.randrange(3)) for _ in range(30)]
    graph = Graph(edges)
    for start in chance.sample(range(30), 30):
        assert set(graph.reached(start)) == by_search(edges, start)


def test_a_long_chain_does_not_exhaust_the_stack():
    assert len(Graph([[step + 1] for step in range(700)] + [[]]).reached(0)) == 701
