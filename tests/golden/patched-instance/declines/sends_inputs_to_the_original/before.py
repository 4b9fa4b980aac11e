"""On a replica the patch would send the input away from the layers."""

import types


def patch(model):
    def features(self, x):
        return self.fc(x.to(self.device))

    model.forward = types.MethodType(features, model)
    return model
