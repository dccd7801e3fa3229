from mockfidelity.plugin.step import Step


class Pinning(Step):
    pass
