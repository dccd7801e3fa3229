from mockfidelity.plugin.step import Step


class Adoption(Step):
    pass
