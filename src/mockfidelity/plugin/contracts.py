from mockfidelity.plugin.step import Step


class Contracts(Step):
    pass
