"""Running an exported file as its user does."""

import onnxruntime


def runner(path):
    """A function of arrays (batch, d, n). For a Lipschitz network the last token is the query."""
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def run(X):
        if len(session.get_inputs()) == 1:
            return session.run(None, {"X": X})[0]
        return session.run(None, {"context": X[..., :-1].mT, "query": X[..., -1]})[0][..., None]

    return run
