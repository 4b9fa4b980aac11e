def small_uniform_init(params):
    for p in params:
        p.data.uniform_(-0.08, 0.08)


def normal_init(params):
    for p in params:
        p.data.normal_(0, 0.02)
